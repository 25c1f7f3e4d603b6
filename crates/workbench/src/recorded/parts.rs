//! Takes apart and puts together the objects of a test file. A mistake is told with its place.

use pipewright_record::{Cell, Fault, excerpt, nearest};

/// An object at a place in the file.
pub struct Parts {
    place: String,
    fields: Vec<(String, Cell)>,
}

impl Parts {
    /// Without `known` keys, it may have any.
    pub fn of(cell: Cell, place: &str, known: &[&str]) -> Result<Self, Fault> {
        let whole = if place.is_empty() { "the file".into() } else { format!("`{place}`") };
        let Cell::Record { record: fields } = cell else {
            return Err(Fault::new(format!("{whole} must be an object")));
        };
        if let Some((key, _)) = fields.iter().find(|(key, _)| !known.is_empty() && !known.contains(&key.as_str())) {
            let advice = match nearest(key, known.iter().copied()) {
                Some(near) => format!("Did you mean `{near}`?"),
                None => format!("Choose from `{}`.", known.join("`, `")),
            };
            return Err(Fault::new(format!("{whole} has the unknown key `{}`", excerpt(key))).resolution(advice));
        }
        Ok(Parts { place: place.into(), fields })
    }

    pub fn place(&self, key: &str) -> String {
        if self.place.is_empty() { key.into() } else { format!("{}.{key}", self.place) }
    }

    pub fn wrong(&self, key: &str, wanted: &str) -> Fault {
        Fault::new(format!("`{}` must be {wanted}", self.place(key)))
    }

    pub fn take(&mut self, key: &str) -> Option<Cell> {
        self.fields.iter().position(|(own, _)| own == key).map(|place| self.fields.remove(place).1)
    }

    pub fn text(&mut self, key: &str) -> Result<Option<String>, Fault> {
        match self.take(key) {
            None => Ok(None),
            Some(Cell::Text(text)) => Ok(Some(text)),
            Some(_) => Err(self.wrong(key, "text")),
        }
    }

    pub fn count(&mut self, key: &str) -> Result<Option<u64>, Fault> {
        let parsed = |cell| if let Cell::Number { number } = cell { number.parse().ok() } else { None };
        self.take(key).map(|cell| parsed(cell).ok_or_else(|| self.wrong(key, "a whole number"))).transpose()
    }

    /// Each item with its place.
    pub fn list(&mut self, key: &str) -> Result<Vec<(String, Cell)>, Fault> {
        let items = match self.take(key) {
            None => Vec::new(),
            Some(Cell::List { list }) => list,
            Some(_) => return Err(self.wrong(key, "a list")),
        };
        Ok(items.into_iter().enumerate().map(|(place, item)| (format!("{}[{place}]", self.place(key)), item)).collect())
    }

    pub fn members(&mut self, key: &str) -> Result<Vec<(String, Cell)>, Fault> {
        self.take(key).map_or(Ok(Vec::new()), |cell| Ok(Parts::of(cell, &self.place(key), &[])?.fields))
    }

    pub fn into_fields(self) -> Vec<(String, Cell)> {
        self.fields
    }
}

/// Without the parts that are null or empty.
pub fn record<K: Into<String>>(parts: impl IntoIterator<Item = (K, Cell)>) -> Cell {
    let is_empty = |cell: &Cell| match cell {
        Cell::List { list } => list.is_empty(),
        Cell::Record { record } => record.is_empty(),
        other => *other == Cell::Null,
    };
    let parts = parts.into_iter().filter(|(_, cell)| !is_empty(cell));
    Cell::Record { record: parts.map(|(key, cell)| (key.into(), cell)).collect() }
}

pub fn list(items: impl IntoIterator<Item = Cell>) -> Cell {
    Cell::List { list: items.into_iter().collect() }
}

pub fn text<'t>(text: impl Into<Option<&'t str>>) -> Cell {
    text.into().map_or(Cell::Null, |text| Cell::Text(text.into()))
}

pub fn number(number: impl Into<Option<u64>>) -> Cell {
    number.into().map_or(Cell::Null, |number| Cell::Number { number: number.to_string() })
}
