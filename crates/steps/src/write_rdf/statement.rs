//! What is said of each subject.

use std::borrow::Cow;

use pipewright_engine::Checker;
use pipewright_formats::rdf::vocab::{rdf, xsd};
use pipewright_formats::rdf::{Literal, NamedNode, Term, Triple};
use pipewright_record::{Accessor, Arena, Diagnostic, Fault, Path, Row, Setting, Value};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde_json::Value as Json;

use super::iri::{IriTemplate, Prefixes};

#[derive(Deserialize, JsonSchema)]
pub(super) struct SubjectSettings {
    /// Its name, such as `id:{{sku}}`. The values of fields are encoded.
    #[schemars(title = "IRI", extend("x-editor" = "iri"))]
    iri: String,
    /// What is said of it. A list gives a triple for each member, and a field without a value gives none.
    pairs: Vec<WrittenPair>,
}

/// An object with `predicate` among its keys, or for short `[predicate, object]`.
#[derive(Deserialize)]
struct WrittenPair(Json);

impl JsonSchema for WrittenPair {
    fn schema_name() -> Cow<'static, str> {
        "Pair".into()
    }

    /// With both types, the designer shows the object's form and a file may hold either.
    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = PairSettings::json_schema(generator);
        schema.insert("type".into(), serde_json::json!(["object", "array"]));
        schema.insert("default".into(), serde_json::json!({"predicate": ""}));
        schema
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PairSettings {
    /// The property, such as `sdo:name`, or `a` for the subject's class.
    predicate: String,
    /// The field whose value is said.
    #[schemars(extend("x-editor" = "field"))]
    field: Option<String>,
    /// Instead of a field, another thing, such as `sdo:Person` or `id:{{maker}}`.
    #[schemars(title = "IRI", extend("x-editor" = "iri"))]
    iri: Option<String>,
    /// Instead of a field, the same text for every record.
    #[schemars(extend("x-advanced" = true))]
    text: Option<String>,
    /// Such as `xsd:gYear`. Left out, it follows from the value.
    #[schemars(extend("x-advanced" = true))]
    datatype: Option<String>,
    /// The language of the text, such as `en` or `pt-BR`.
    #[schemars(extend("x-advanced" = true))]
    language: Option<String>,
}

/// `Field` is a path once checked, and an accessor in a worker.
pub(super) struct Subject<Field = Path> {
    iri: IriTemplate<Field>,
    pairs: Vec<(NamedNode, Object<Field>)>,
}

enum Object<Field> {
    Iri(IriTemplate<Field>),
    Field(Field, Tag, Setting),
    Constant(Literal),
}

#[derive(Clone)]
enum Tag {
    OfValue,
    Datatype(NamedNode),
    Language(String),
}

impl SubjectSettings {
    pub fn check(self, setting: &Setting, prefixes: &Prefixes, checker: &mut Checker) -> Option<Subject> {
        let iri = IriTemplate::check(&self.iri, setting.join("iri"), prefixes, checker);
        let check =
            |(place, pair): (usize, WrittenPair)| pair.check(&setting.join("pairs").join(place), prefixes, checker);
        let pairs: Vec<_> = self.pairs.into_iter().enumerate().map(check).collect();
        Some(Subject { iri: iri?, pairs: pairs.into_iter().collect::<Option<_>>()? })
    }
}

impl WrittenPair {
    fn check(self, setting: &Setting, prefixes: &Prefixes, checker: &mut Checker) -> Option<(NamedNode, Object<Path>)> {
        let (whole, of_predicate, of_object) = match self.0.as_array().map(Vec::as_slice) {
            Some([predicate, Json::Object(object)]) => {
                let whole = object.clone().into_iter().chain([("predicate".into(), predicate.clone())]).collect();
                (whole, setting.join(0), setting.join(1))
            }
            Some(_) => (Json::Null, setting.clone(), setting.clone()),
            None => (self.0, setting.join("predicate"), setting.clone()),
        };
        let help = r#"Write it as `["sdo:name", {"field": "name"}]`."#;
        let malformed =
            |cause| Diagnostic::error("bad-pair", format!("this is not a predicate and an object: {cause}")).help(help);
        let pair: PairSettings =
            serde_json::from_value(whole).map_err(|cause| checker.report(setting, malformed(cause))).ok()?;
        let predicate = match pair.predicate.as_str() {
            "a" => Some(rdf::TYPE.into_owned()),
            other => prefixes.constant(other, &of_predicate, checker),
        };
        predicate.zip(pair.object(&of_object, prefixes, checker))
    }
}

impl PairSettings {
    fn object(self, setting: &Setting, prefixes: &Prefixes, checker: &mut Checker) -> Option<Object<Path>> {
        let refuse = |checker: &mut Checker, at: &Setting, message: &str| {
            checker.report(at, Diagnostic::error("bad-pair", message))
        };
        let tag = match (self.datatype, self.language) {
            (None, None) => Tag::OfValue,
            (Some(datatype), None) => {
                Tag::Datatype(prefixes.constant(&datatype, &setting.join("datatype"), checker)?)
            }
            (None, Some(language)) if Literal::new_language_tagged_literal("", &language).is_ok() => {
                Tag::Language(language.to_ascii_lowercase())
            }
            (datatype, Some(_)) => {
                let message = if datatype.is_some() {
                    "text has a `language` or a `datatype`, not both"
                } else {
                    "this is not a language such as `en` or `pt-BR`"
                };
                refuse(checker, &setting.join("language"), message);
                return None;
            }
        };
        match (self.field, self.iri, self.text, &tag) {
            (Some(field), None, None, _) => {
                let (path, setting) = (Path::parse(&field), setting.join("field"));
                checker.field(&setting, &path);
                return Some(Object::Field(path, tag, setting));
            }
            (None, None, Some(text), _) => return Some(Object::Constant(tag.literal(Value::Text(&text), &text))),
            (None, Some(iri), None, Tag::OfValue) => {
                return IriTemplate::check(&iri, setting.join("iri"), prefixes, checker).map(Object::Iri);
            }
            (None, Some(_), None, _) => refuse(checker, setting, "an IRI has no `datatype` or `language`"),
            _ => refuse(checker, setting, "give exactly one of `field`, `iri` and `text`"),
        }
        None
    }
}

impl Tag {
    fn literal(&self, value: Value, text: &str) -> Literal {
        let datatype = match (self, value) {
            (Tag::Language(language), _) => return Literal::new_language_tagged_literal_unchecked(text, language),
            (Tag::Datatype(datatype), _) => datatype.as_ref(),
            (_, Value::Bool(_)) => xsd::BOOLEAN,
            (_, Value::Date(_)) => xsd::DATE,
            (_, Value::DateTime(_)) => xsd::DATE_TIME,
            (_, Value::Text(_)) => xsd::STRING,
            _ if text.contains(['e', 'E']) => xsd::DOUBLE,
            _ if text.contains('.') => xsd::DECIMAL,
            _ => xsd::INTEGER,
        };
        Literal::new_typed_literal(text, datatype)
    }
}

/// A field's value, or those in its list, without nulls.
pub(super) fn members<'a>(field: &Accessor, row: &Row<'a>) -> Result<Vec<Value<'a>>, Fault> {
    let mut values = match field.read(row) {
        Some(Value::List(items)) => items.to_vec(),
        single => Vec::from_iter(single),
    };
    values.retain(|value| !value.is_null());
    let Some(nested) = values.iter().find(|value| matches!(value, Value::List(_) | Value::Record(_))) else {
        return Ok(values);
    };
    let fault =
        Fault::new(format!("`{}` holds {}, and a triple holds one value", field.path(), nested.kind().described()));
    Err(fault.error("Bad value").resolution("Name a field inside it, or use `explode` first."))
}

impl Subject {
    pub fn compile(&self) -> Subject<Accessor> {
        let compile = |object: &Object<Path>| match object {
            Object::Iri(template) => Object::Iri(template.compile()),
            Object::Field(path, tag, setting) => {
                Object::Field(Accessor::new(path.clone()), tag.clone(), setting.clone())
            }
            Object::Constant(literal) => Object::Constant(literal.clone()),
        };
        let pairs = self.pairs.iter().map(|(predicate, object)| (predicate.clone(), compile(object))).collect();
        Subject { iri: self.iri.compile(), pairs }
    }
}

impl Subject<Accessor> {
    pub fn describe<'a>(&self, row: &Row<'a>, arena: &'a Arena, triples: &mut Vec<Triple>) -> Result<(), Fault> {
        for subject in self.iri.fill_some(row, arena)? {
            for (predicate, object) in &self.pairs {
                let objects: Vec<Term> = match object {
                    Object::Iri(template) => template.fill(row, arena)?.into_iter().map(Term::from).collect(),
                    Object::Constant(literal) => vec![literal.clone().into()],
                    Object::Field(field, tag, setting) => {
                        let values = members(field, row).map_err(|fault| fault.setting(setting))?;
                        values.into_iter().map(|value| tag.literal(value, value.to_plain(arena)).into()).collect()
                    }
                };
                triples
                    .extend(objects.into_iter().map(|object| Triple::new(subject.clone(), predicate.clone(), object)));
            }
        }
        Ok(())
    }
}
