//! The types of step and connection that a build knows.

use std::any::Any;
use std::sync::{Arc, LazyLock};

use serde_json::Value as Json;

use super::{About, Action, Checker, Connection, Port, Step};
use crate::schema_of;

type CheckFn<T> = fn(&Json, &mut Checker) -> serde_json::Result<Option<T>>;

pub struct Registry {
    pub steps: Vec<StepKind>,
    pub connections: Vec<ConnectionKind>,
    /// Without one, every draft may use its connections.
    pub gate: Option<Arc<dyn crate::Gate>>,
}

pub struct StepKind {
    pub about: About,
    /// Made on first use, so that a short run pays only for the steps that it has.
    pub schema: LazyLock<Json>,
    pub(crate) check: CheckFn<Action>,
}

impl StepKind {
    pub fn of<S: Step>() -> Self {
        StepKind {
            about: S::ABOUT,
            schema: LazyLock::new(schema_of::<S>),
            check: |settings, checker| {
                let step = S::deserialize(settings)?;
                checker.findings.ports[Port::MAIN.0] = checker.input.clone();
                Ok(step.check(checker))
            },
        }
    }
}

pub struct ConnectionKind {
    pub type_name: &'static str,
    pub title: &'static str,
    pub schema: LazyLock<Json>,
    pub(crate) check: CheckFn<Arc<dyn Any + Send + Sync>>,
}

impl ConnectionKind {
    pub fn of<C: Connection>() -> Self {
        ConnectionKind {
            type_name: C::TYPE,
            title: C::TITLE,
            schema: LazyLock::new(schema_of::<C>),
            check: |settings, checker| Ok(C::deserialize(settings)?.check(checker).map(|it| Arc::new(it) as _)),
        }
    }
}
