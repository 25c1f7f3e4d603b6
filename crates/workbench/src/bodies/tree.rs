//! A body that is a JSON or XML document.

use indexmap::IndexMap;
use pipewright_record::{Path, Segment};
use serde_json::Value as Json;

use super::marker;

/// Fields by their keys. A field that is chosen with some of its own fields is written as those.
#[derive(Default)]
pub struct Tree {
    path: String,
    members: IndexMap<String, Tree>,
}

impl Tree {
    pub fn of(fields: &[String]) -> Tree {
        let mut root = Tree::default();
        for field in fields {
            let name = |segment: &Segment| if let Segment::Key(key) = segment { Some(key.clone()) } else { None };
            let names: Option<Vec<String>> = Path::parse(field).segments().iter().map(name).collect();
            let names = names.unwrap_or_else(|| vec![field.clone()]);
            names.into_iter().fold(&mut root, |tree, name| tree.members.entry(name).or_default()).path = field.clone();
        }
        root
    }

    pub fn json(&self, depth: usize) -> String {
        if self.members.is_empty() {
            return marker(&self.path);
        }
        let indent = "  ".repeat(depth);
        let member =
            |(name, tree): (&String, &Tree)| format!("{indent}  {}: {}", Json::from(&**name), tree.json(depth + 1));
        format!("{{\n{}\n{indent}}}", self.members.iter().map(member).collect::<Vec<_>>().join(",\n"))
    }

    /// As XML is read: `@name` is an attribute, and `$text` the text beside attributes.
    pub fn xml(&self, name: &str, depth: usize) -> String {
        let (name, indent) = (xml_name(name), "  ".repeat(depth));
        let (mut attributes, mut content) = (String::new(), Vec::new());
        for (key, tree) in self.members.iter().filter(|(key, _)| *key != "$text") {
            match key.strip_prefix('@').filter(|_| tree.members.is_empty()) {
                Some(key) => attributes.push_str(&format!(" {}=\"{}\"", xml_name(key), marker(&tree.path))),
                None => content.push(tree.xml(key, depth + 1)),
            }
        }
        let text = self.members.get("$text").or(self.members.is_empty().then_some(self));
        let text = text.map(|tree| marker(&tree.path)).unwrap_or_default();
        let content = if content.is_empty() { String::new() } else { format!("\n{}\n{indent}", content.join("\n")) };
        format!("{indent}<{name}{attributes}>{text}{content}</{name}>")
    }
}

pub fn xml_name(name: &str) -> String {
    let name = name.replace(|character: char| !character.is_alphanumeric() && !"_-.".contains(character), "_");
    if name.starts_with(|first: char| first.is_alphabetic() || first == '_') { name } else { format!("_{name}") }
}
