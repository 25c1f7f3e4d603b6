//! One record's way through share: its route, what all its requests have in common, and its row.

use std::collections::HashMap;

use pipewright_connect::http::Outgoing;
use pipewright_connect::http::operations::PayloadType;
use pipewright_dtl::untagged;
use pipewright_engine::{Note, Outcome};
use pipewright_record::{Arena, DELETED as IS_DELETED, Fault, Record, Value};
use pipewright_state::Standing;

use super::edits::Edit;
use super::outcomes::*;
use super::{Running, Share, USUAL_PAYLOAD_PROPERTY};
use crate::template::call::Call;
use crate::template::dataset::Previous;
use crate::template::drive::{Done, Halt};
use crate::template::identity::Identity;
use crate::template::line::{Reply, Written};
use crate::template::properties::at;
use crate::template::values::*;

const OPERATION: &str = "$operation";
pub(super) const STATUS: &str = "response_status";
pub(super) const BODY: &str = "response_body";
pub(super) const ETAG: &str = "response_etag";

pub(super) struct Errand<'e, 'a> {
    pub share: &'a Share,
    pub running: &'a Running,
    /// By `_id`, as the dataset had them when this round began.
    pub known: &'e HashMap<String, Standing>,
    pub input: Record<'a>,
    pub identity: &'e Identity<'a>,
    /// For a record that may come to be updated.
    pub edit: Option<&'e Edit>,
    pub halt: Halt<'e>,
    pub arena: &'a Arena,
}

/// How a record's way ended.
pub(super) struct End<'a> {
    pub operation: &'static str,
    pub outcome: Outcome,
    /// The key, `$source`, and what the operations have added.
    pub working: Record<'a>,
    /// The same after the lookup.
    pub looked_up: Option<Record<'a>>,
    pub has_error: bool,
    pub generated_id: Option<Value<'a>>,
    pub concern: Option<Fault>,
    pub note: Option<Note>,
}

impl<'a> End<'a> {
    pub fn new(operation: &'static str, outcome: Outcome, working: Record<'a>) -> Self {
        End {
            operation,
            outcome,
            working,
            looked_up: None,
            has_error: false,
            generated_id: None,
            concern: None,
            note: None,
        }
    }

    pub fn because(self, error: &str, reason: impl Into<String>) -> Self {
        End { concern: Some(Fault::new(reason).error(error).resolution(advice(self.outcome))), ..self }
    }

    /// For an answer whose status is not the operation's success.
    pub fn refused(operation: &'static str, working: Record<'a>, reply: Reply) -> Self {
        let status = working.get(STATUS).unwrap_or(Value::Null);
        let unusual =
            || Fault::new(format!("the {operation} has the status {status}, which is not one of its success"));
        let concern =
            reply.refusal.unwrap_or_else(unusual).error(format!("error-{operation}")).resolution(advice(API_ERROR));
        End { has_error: true, concern: Some(concern), ..End::new(operation, API_ERROR, working) }
    }
}

pub(super) fn status_of(working: Record) -> i64 {
    working.get(STATUS).and_then(|status| status.to_string().parse().ok()).unwrap_or(0)
}

impl<'a> Errand<'_, 'a> {
    pub async fn run(self) -> Result<Done<'a>, Fault> {
        let Errand { share, input, arena, .. } = self;
        self.identity.check()?;
        let mut previous = self.identity.id.map_or(Ok(Previous::none()), |id| self.previous(id))?;
        let own = input.entries().filter(|(key, _)| share.key.is_in(key) || [ORIGIN, "$replaced"].contains(key));
        let marks =
            [self.identity.id.map(|id| (ID, Value::Text(id))), input.get(IS_DELETED).map(|it| (IS_DELETED, it))];
        let working = arena.record(own.chain(marks.into_iter().flatten()).chain([(SOURCE, input.into_value(arena))]));

        let (is_keyed, is_deleted) = (share.key.of(input, arena).is_some(), is_deleted(input));
        let end = if share.is_natural_key && !is_keyed {
            let reason = format!("it lacks a part of its key, {}", share.key.described());
            End::new("discard-partial-natural-key", KEY_MISSING, working).because("Key missing", reason)
        } else if is_deleted && is_true(input, "$replaced") {
            End::new("discard-replaced", DISCARDED, working)
        } else if let Some(reason) = input.get("$discard") {
            End::new("discard-by-connector", DISCARDED, with(working, [("$reason", reason)], arena))
        } else if is_keyed && is_deleted {
            Box::pin(self.delete(working)).await?
        } else if is_keyed && !(share.is_natural_key && given(input, BASED_ON).is_none()) {
            self.update(working).await?
        } else if is_deleted {
            End::new("discard-delete-non-existent", DISCARDED, working)
        } else {
            Box::pin(self.insert(working, &mut previous)).await?
        };
        if end.outcome == DELETED {
            previous.inserted = None;
        }
        let row = self.store(&end, &previous)?;
        self.running.totals.count(end.outcome);
        Ok(Done { notes: Vec::from_iter(end.note), concern: end.concern, ..Done::new(end.outcome, [row]) })
    }

    pub(super) fn previous(&self, id: &str) -> Result<Previous<'a>, Fault> {
        self.known.get(id).map_or(Ok(Previous::none()), |standing| Previous::of(standing, self.arena))
    }

    async fn delete(&self, working: Record<'a>) -> Result<End<'a>, Fault> {
        let Some(call) = &self.share.delete else {
            let held = End::new("discard-deletes-not-enabled", DELETE_HELD, working);
            return Ok(held.because("Delete held back", "it is marked as deleted, and deletes are off"));
        };
        let request = self.running.line.request(call, &call.variables(working), None, self.arena)?;
        let Written { reply, note } = self.write(call, working, request).await?;
        let Some(reply) = reply else { return Ok(End { note, ..End::new("delete", WOULD_DELETE, working) }) };
        let working = self.answered("rewrite_delete", "delete", working, &reply)?;
        let is_done = matches!(status_of(working), 200 | 204);
        Ok(End {
            note,
            ..if is_done { End::new("delete", DELETED, working) } else { End::refused("delete", working, reply) }
        })
    }

    /// The working record with the answer.
    pub(super) async fn look_up(&self, working: Record<'a>) -> Result<(Record<'a>, Reply<'a>), Fault> {
        let call = needed(&self.share.lookup, "lookup")?;
        let reply = self.running.line.read(call, call.variables(working), None, self.halt, self.arena).await?;
        Ok((self.answered("rewrite_lookup", "lookup", working, &reply)?, reply))
    }

    /// A hook's result, or else `$payload`, or else the record's own fields.
    pub(super) fn payload(&self, call: &Call, from_hook: Option<Value<'a>>) -> Value<'a> {
        let own = || only(self.input, is_data, self.arena).into_value(self.arena);
        let payload = from_hook.or_else(|| given(self.input, "$payload")).unwrap_or_else(own);
        if call.operation.payload_type == PayloadType::JsonTransit { payload } else { untagged(payload, self.arena) }
    }

    pub(super) fn with_payload(
        &self,
        call: &'a Call,
        working: Record<'a>,
        payload: Value<'a>,
    ) -> Result<(Record<'a>, Outgoing), Fault> {
        let name = &*self.share.payload_property;
        let working = with(working, [(name, payload)], self.arena);
        let body = (name == USUAL_PAYLOAD_PROPERTY || !call.operation.has_payload()).then_some(payload);
        Ok((working, self.running.line.request(call, &call.variables(working), body, self.arena)?))
    }

    pub(super) async fn write(
        &self,
        call: &'a Call,
        working: Record<'a>,
        request: Outgoing,
    ) -> Result<Written<'a>, Fault> {
        let whose = format!("{} {}", call.operation.name, self.identity.id.unwrap_or_default());
        self.running.line.write(call, call.variables(working), request, &whose, self.halt, self.arena).await
    }

    pub(super) fn answered(
        &self,
        hook: &str,
        operation: &'static str,
        working: Record<'a>,
        reply: &Reply<'a>,
    ) -> Result<Record<'a>, Fault> {
        let answer =
            [(OPERATION, Value::Text(operation)), (STATUS, Value::Int(reply.status.into())), (BODY, reply.body)];
        let working =
            with(working, answer.into_iter().chain(reply.etag.map(|etag| (ETAG, Value::Text(etag)))), self.arena);
        self.share.hooks.rewritten(hook, working, self.arena)
    }

    /// Gives the row, which is stored shortly.
    pub(super) fn store(&self, end: &End<'a>, previous: &Previous<'a>) -> Result<Record<'a>, Fault> {
        let row = self.row(end, previous);
        if let Some(id) = self.identity.id.filter(|_| self.running.line.access.is_some()) {
            self.running.dataset.store(previous.row(id, end.outcome, row, self.arena))?;
        }
        Ok(row)
    }

    pub(super) fn row(&self, end: &End<'a>, previous: &Previous<'a>) -> Record<'a> {
        let Errand { share, input, arena, .. } = *self;
        let trace = |working: Record<'a>, operation| {
            let kept = working.entries().filter(|(key, _)| *key != SOURCE);
            arena.record(kept.chain([(OPERATION, Value::Text(operation))])).into_value(arena)
        };
        let earlier_id = given(previous.carried, GENERATED_ID).filter(|_| end.generated_id.is_none());
        let origin = earlier_id.and_then(|_| given(previous.carried, ORIGIN)).or_else(|| input.get(ORIGIN));
        let error = end.has_error.then(|| Value::Text(arena.text(&format!("error-{}", end.operation))));
        let rest = [
            (LAST_OPERATION, Some(Value::Text(end.operation))),
            ("$error", error),
            (GENERATED_ID, end.generated_id.or(earlier_id)),
            (ORIGIN, origin),
            ("$replaced", input.get("$replaced")),
            ("$truncation", previous.carried.get("$truncation")),
            ("$previous_success", previous.carried.get("$success")),
            ("$success", Some(Value::Bool(!end.has_error))),
            (IS_DELETED, Some(Value::Bool(false))),
            ("$deleted", is_deleted(input).then_some(Value::Bool(true))),
            (SOURCE, Some(input.into_value(arena))),
            ("$trace_lookup", end.looked_up.map(|working| trace(working, "lookup"))),
            (arena.text(&format!("$trace_{}", end.operation)), Some(trace(end.working, end.operation))),
        ];
        let id = given(input, ID).or(self.identity.id.map(Value::Text)).map(|id| (ID, id));
        let key = input.entries().filter(|(key, _)| share.key.is_in(key));
        arena.record(id.into_iter().chain(key).chain(rest.into_iter().filter_map(|(key, value)| Some((key, value?)))))
    }
}

pub(super) fn needed<'c>(call: &'c Option<Call>, usual: &str) -> Result<&'c Call, Fault> {
    call.as_ref().ok_or_else(|| {
        Fault::new(format!("it needs the operation `{usual}`, which the connection lacks"))
            .resolution("Add it to the connection's `operations`.")
            .setting(at(&format!("operation_{usual}")))
    })
}
