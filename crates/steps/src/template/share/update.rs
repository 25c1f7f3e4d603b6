//! Updates a record that nobody else has changed, unless an earlier run has made the edit already.

use pipewright_connect::MASK;
use pipewright_connect::http::{HeaderValue, Method, Outgoing};
use pipewright_record::{Fault, Record, Value};

use super::compare::{Comparison, Finding, SKIP_LOCKING, Standing};
use super::errand::{BODY, ETAG, End, Errand, STATUS, needed, status_of};
use super::outcomes::*;
use crate::template::call::Call;
use crate::template::line::{Reply, Written};
use crate::template::values::*;

const MOST_NAMED_FIELDS: usize = 5;
const UPDATE: &str = "update";
const MODIFIED: &str = "discard-modified-in-system";

impl<'a> Errand<'_, 'a> {
    pub(super) async fn update(&self, working: Record<'a>) -> Result<End<'a>, Fault> {
        let Errand { running, input, arena, .. } = *self;
        let (looked_up, reply) = self.look_up(working).await?;
        if status_of(looked_up) != 200 {
            return Ok(End::refused("lookup", looked_up, reply));
        }
        let comparison = self.compare(looked_up)?;
        let finding = comparison.finding();
        let working = with(looked_up, [("$comparison", comparison.to_value(finding))], arena);
        let earlier =
            || self.edit.map_or(Ok(Standing::NotMade), |edit| running.edits.earlier(edit, &comparison, arena));
        let end = match finding {
            Finding::NotChanged => End::new("discard-entity-not-changed", UNCHANGED, working),
            Finding::ModifiedInSystem if !is_true(input, SKIP_LOCKING) => conflict(&comparison, working),
            _ => match earlier()? {
                Standing::NotMade => self.send_update(working, &reply).await?,
                Standing::Made => End::new(MODIFIED, ALREADY_UPDATED, working)
                    .because("Already updated", "the run that this one goes on with has updated it"),
                Standing::Unknown => End { has_error: true, ..End::new(UPDATE, IN_DOUBT, working) }.because(
                    "Update in doubt",
                    "an earlier run may have updated it, and the API has neither the values from before nor those sent",
                ),
            },
        };
        Ok(End { looked_up: Some(looked_up), ..end })
    }

    fn compare(&self, looked_up: Record<'a>) -> Result<Comparison<'a>, Fault> {
        let Errand { share, input, arena, .. } = *self;
        let replaces = !share.patches && share.update.as_ref().is_some_and(|call| call.operation.method == Method::PUT);
        Ok(Comparison::new(input, share.hooks.item("lookup_rewrite_based_on", looked_up, arena)?, replaces, arena))
    }

    async fn send_update(&self, working: Record<'a>, found: &Reply<'a>) -> Result<End<'a>, Fault> {
        let Errand { share, running, arena, .. } = *self;
        let call = needed(&share.update, UPDATE)?;
        let mut payload = self.payload(call, share.hooks.payload("rewrite_update_payload", working, arena)?);
        if share.patches {
            payload = self.patched(call, payload, working)?;
        }
        if found.is_masked && has_mask(payload) {
            let fault = Fault::new(format!(
                "a secret in the API's record reads as {MASK}, and the update would write that back"
            ));
            return Err(fault.resolution("Leave that field out of the payload, as with `lookup_rewrite_update`."));
        }
        let (working, mut request) = self.with_payload(call, working, payload)?;
        if let Some(version) = self.version(found, &request) {
            request.headers.entry("if-match").or_insert(version);
        }
        self.edit.iter().for_each(|edit| edit.leaves());
        let Written { reply, note } = self.write(call, working, request).await?;
        let Some(reply) = reply else {
            let unanswered = only(working, |key| ![STATUS, BODY, ETAG].contains(&key), arena);
            return Ok(End { note, ..End::new(UPDATE, WOULD_UPDATE, unanswered) });
        };
        let (answered, is_open) = (self.answered("rewrite_update", UPDATE, working, &reply)?, reply.may_have_arrived);
        let end = match status_of(answered) {
            200 | 201 | 204 => End::new(UPDATE, UPDATED, answered),
            // What has changed the record may be a try of our own whose answer was lost.
            412 if is_open && Box::pin(self.has_arrived(working)).await? => End::new(UPDATE, UPDATED, answered),
            412 => End { outcome: CONFLICT, ..End::refused(UPDATE, answered, reply) }
                .because("Conflict", "the API's record changed between the lookup and the update"),
            _ => End::refused(UPDATE, answered, reply),
        };
        match self.edit {
            Some(edit) if end.outcome == UPDATED => running.edits.was_made(edit)?,
            Some(edit) if !is_open => edit.was_refused(),
            _ => {}
        }
        Ok(End { note, ..end })
    }

    async fn has_arrived(&self, working: Record<'a>) -> Result<bool, Fault> {
        let (looked_up, _) = self.look_up(working).await?;
        let comparison = self.compare(looked_up)?;
        Ok(status_of(looked_up) == 200
            && comparison.change().is_some_and(|it| comparison.standing(it) == Standing::Made))
    }

    /// The lookup's ETag, if the API can hold the update against it: a strong one, of the same address.
    fn version(&self, found: &Reply<'a>, update: &Outgoing) -> Option<HeaderValue> {
        // Apache adds this to the tag of a compressed answer, and then does not know it again.
        let is_usable = |etag: &&str| etag.starts_with('"') && !etag.ends_with("-gzip\"");
        let etag = found.etag.filter(is_usable).filter(|_| found.path == update.path);
        etag.and_then(|etag| etag.parse().ok())
    }

    fn patched(&self, call: &Call, payload: Value<'a>, working: Record<'a>) -> Result<Value<'a>, Fault> {
        let (hooks, arena) = (&self.share.hooks, self.arena);
        let base = hooks.item("lookup_rewrite_update", working, arena)?;
        let patched = base.map_or(payload, |base| deep_merge(base.into_value(arena), payload, arena));
        let rewritten = hooks.payload(
            "rewrite_update_payload_after_patch",
            with(working, [("_payload", patched)], arena),
            arena,
        )?;
        Ok(rewritten.map_or(patched, |own| self.payload(call, Some(own))))
    }
}

fn conflict<'a>(comparison: &Comparison<'a>, working: Record<'a>) -> End<'a> {
    let end = |outcome| End::new(MODIFIED, outcome, working);
    match comparison.changed_fields() {
        _ if comparison.is_already_there() => end(ALREADY_THERE),
        Some(fields) => {
            let more = if fields.len() > MOST_NAMED_FIELDS { " and more" } else { "" };
            let named = fields[..fields.len().min(MOST_NAMED_FIELDS)].join("`, `");
            end(CONFLICT)
                .because("Conflict", format!("since it was read, the API's record has changed in `{named}`{more}"))
        }
        None => {
            let fault =
                Fault::new("it has no `$based_on`, so an update could overwrite someone's change").error("Conflict");
            let advice = "Collect it with `attach_based_on`, and keep `$based_on` on the way here.";
            End { concern: Some(fault.resolution(advice)), ..end(CONFLICT) }
        }
    }
}

fn has_mask(value: Value) -> bool {
    match value {
        Value::Text(text) => text.contains(MASK),
        Value::List(items) => items.iter().copied().any(has_mask),
        Value::Record(record) => record.values.iter().copied().any(has_mask),
        _ => false,
    }
}
