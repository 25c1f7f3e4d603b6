//! The entities that a sandbox holds, behind the usual addresses of a REST API.

use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use pipewright_engine::Checker;
use pipewright_record::{Diagnostic, Setting};
use reqwest::{Method, StatusCode};
use serde_json::{Map, Value as Json, json};

const KEY: &str = "id";

pub(super) type Entity = Map<String, Json>;

/// By the name of the collection.
#[derive(Default)]
pub(super) struct Shelves(IndexMap<String, Shelf>);

#[derive(Default)]
struct Shelf {
    entities: IndexMap<String, Entity>,
    last_id: u64,
}

impl Shelves {
    pub fn check(collections: IndexMap<String, Vec<Entity>>, checker: &mut Checker) -> Self {
        let shelf = |(name, entities): (String, Vec<Entity>)| {
            let mut shelf = Shelf::default();
            for (place, entity) in entities.into_iter().enumerate() {
                if shelf.add(entity).is_none() {
                    let problem = Diagnostic::error("repeated-key", "an earlier entity has this `id` too");
                    checker.report(Setting::from("entities").join(&name).join(place), problem);
                }
            }
            (name.trim_matches('/').into(), shelf)
        };
        Shelves(collections.into_iter().map(shelf).collect())
    }

    /// `None` for a path that belongs to no collection.
    pub fn answer(&mut self, method: &Method, path: &str, body: &[u8]) -> Option<(StatusCode, Json)> {
        let path = path.trim_matches('/');
        let (name, id) = match path.rsplit_once('/') {
            Some((name, id)) if !self.0.contains_key(path) => (name, Some(percent_decode_str(id).decode_utf8_lossy())),
            _ => (path, None),
        };
        let answer = self.0.get_mut(name)?.answer(method, id.as_deref(), body);
        Some(answer.unwrap_or_else(|(status, why)| (status, json!({"error": why}))))
    }
}

type Answer = Result<(StatusCode, Json), (StatusCode, &'static str)>;

impl Shelf {
    fn answer(&mut self, method: &Method, id: Option<&str>, body: &[u8]) -> Answer {
        let given = || serde_json::from_slice::<Entity>(body).or(Err((StatusCode::BAD_REQUEST, "send a JSON object")));
        let (missing, unknown) =
            ((StatusCode::NOT_FOUND, "no such entity"), (StatusCode::METHOD_NOT_ALLOWED, "no such request"));
        let Some(id) = id else {
            return match *method {
                Method::GET => Ok((StatusCode::OK, self.entities.values().cloned().collect())),
                Method::POST => {
                    let added = self.add(given()?).ok_or((StatusCode::CONFLICT, "that id is taken"))?;
                    Ok((StatusCode::CREATED, added.into()))
                }
                _ => Err(unknown),
            };
        };
        let entity = self.entities.get_mut(id).ok_or(missing)?;
        let answer = match *method {
            Method::GET => entity.clone(),
            Method::DELETE => self.entities.shift_remove(id).unwrap_or_default(),
            Method::PUT | Method::PATCH => {
                let fields = given()?.into_iter().filter(|(key, _)| key != KEY);
                entity.retain(|key, _| key == KEY || method == Method::PATCH);
                entity.extend(fields);
                entity.clone()
            }
            _ => return Err(unknown),
        };
        Ok((StatusCode::OK, answer.into()))
    }

    /// One without an id gets the next number. `None` if its id is taken.
    fn add(&mut self, mut entity: Entity) -> Option<Entity> {
        if entity.get(KEY).is_none_or(Json::is_null) {
            entity.shift_insert(0, KEY.into(), self.last_id.saturating_add(1).into());
        }
        let id = entity[KEY].as_str().map_or_else(|| entity[KEY].to_string(), Into::into);
        self.last_id = self.last_id.max(id.parse().unwrap_or(0));
        (!self.entities.contains_key(&id)).then(|| self.entities.entry(id).or_insert(entity).clone())
    }
}
