//! Inserts a record at most once. Its row says that the insert is in doubt from before the request until its answer.

use pipewright_connect::http::{Delivery, Method, Outgoing, Purpose};
use pipewright_engine::{InDoubt, Outcome, WriteAccess};
use pipewright_record::{Fault, Record, Value, excerpt};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed, xxh3_128};

use super::errand::{BODY, End, Errand, needed, status_of};
use super::outcomes::*;
use crate::template::call::Call;
use crate::template::dataset::Previous;
use crate::template::line::{Reply, Written};
use crate::template::properties::at;
use crate::template::values::*;

const INSERT: &str = "insert";

/// What is made of an insert that an earlier run left in doubt.
enum Doubt<'a> {
    /// With its key, if that is known.
    Arrived(Option<Value<'a>>),
    NeverArrived,
    /// The API would know it again by this idempotency key.
    Repeatable(&'a str),
    Remains,
}

impl<'a> Errand<'_, 'a> {
    pub(super) async fn insert(&self, working: Record<'a>, previous: &mut Previous<'a>) -> Result<End<'a>, Fault> {
        let Errand { share, running, input, arena, .. } = *self;
        let id = self.identity.id.ok_or_else(|| {
            Fault::new("it is new and has no `_id`, so a second run would insert it again")
                .error("No _id")
                .resolution(
                    "Set `id_field` to a field that tells new records apart, such as their number in the source.",
                )
                .setting(at("id_field"))
        })?;
        let aliases = self.identity.aliases.iter().filter(|_| !share.is_natural_key);
        let others = aliases.map(|alias| self.previous(alias)).collect::<Result<Vec<_>, _>>()?;
        let already = || End::new("discard-already-inserted", ALREADY_INSERTED, working);
        let was_inserted = |it: &Previous| it.inserted.is_some() || given(it.carried, GENERATED_ID).is_some();
        if !share.is_natural_key && (was_inserted(previous) || others.iter().any(was_inserted) || self.was_rehearsed())
        {
            return Ok(already());
        }

        let call = needed(&share.insert, INSERT)?;
        let payload = self.payload(call, share.hooks.insert_payload(input, working, arena)?);
        let (working, mut request) = self.with_payload(call, working, payload)?;
        let hash = xxh3_64_with_seed(payload.to_string().as_bytes(), xxh3_64(self.key_text().as_bytes())) as i64;
        if previous.inserted == Some(hash) {
            return Ok(already());
        }

        let mut repeated_key = None;
        if previous.intent.is_some() || others.iter().any(|other| other.intent.is_some()) {
            match self.resolve(call, working, previous).await? {
                Doubt::Arrived(generated_id) => {
                    *previous =
                        Previous { version: previous.version + 1, intent: None, inserted: Some(hash), ..*previous };
                    return Ok(End { generated_id, ..already() });
                }
                Doubt::NeverArrived => {}
                Doubt::Repeatable(key) => repeated_key = Some(key),
                Doubt::Remains => {
                    return Ok(in_doubt(working, "an earlier run sent its insert and got no clear answer"));
                }
            }
        }
        let new_key = || Outgoing::idempotency_key(&format!("{} {id} {} {hash}", share.dataset_name, previous.version));
        let key = repeated_key.or_else(|| call.operation.idempotency_header.as_ref().map(|_| arena.text(&new_key())));
        key.into_iter().for_each(|key| request.set_idempotency_key(call.operation.idempotency_header.as_ref(), key));

        let Some(access) = running.line.access else {
            running.rehearsed.lock().insert(xxh3_128(id.as_bytes()));
            let Written { reply, note } = running.line.rehearse(call, call.variables(working), &request, arena)?;
            let end = reply.map_or(Ok(End::new(INSERT, WOULD_INSERT, working)), |reply| self.judge(working, reply))?;
            return Ok(End { note, ..end });
        };
        *previous = Previous { version: previous.version + 1, intent: Some(key.unwrap_or_default()), ..*previous };
        let intent = self.row(&in_doubt(working, ""), previous);
        if !running.dataset.claim(previous.row(id, IN_DOUBT, intent, arena)).await? {
            // The other run's row is the one to keep, and a lower version leaves it alone.
            previous.version = -1;
            return Ok(in_doubt(working, "another run is inserting it at the same time"));
        }
        let (result, is_open) = self.send(call, working, &request, access).await;
        let is_inserted = result.as_ref().is_ok_and(|end| end.outcome == INSERTED);
        previous.version += 1;
        previous.intent = previous.intent.filter(|_| !is_inserted && (is_open || repeated_key.is_some()));
        previous.inserted = is_inserted.then_some(hash).or(previous.inserted);
        self.after_failure(result, working, previous)
    }

    /// With whether the API may have the record, whatever else came of it.
    async fn send(
        &self,
        call: &'a Call,
        working: Record<'a>,
        request: &Outgoing,
        access: WriteAccess,
    ) -> (Result<End<'a>, Fault>, bool) {
        let line = &self.running.line;
        let is_repeatable =
            call.operation.idempotency_header.is_some() || (self.share.is_natural_key && request.method == Method::PUT);
        let delivery = line.send(request, Purpose::Write { access, is_repeatable }, self.halt).await;
        let is_final = |status: i64| (400..500).contains(&status) && ![408, 409, 429].contains(&status);
        // Where it is repeated, an attempt before the last may have arrived.
        let was_refused = matches!(&delivery, Delivery::Answered(answer) if is_final(answer.status.as_u16().into()));
        let is_open = delivery.may_have_arrived() || (is_repeatable && !was_refused);
        let reply = line.reply(call, call.variables(working), request, delivery, self.arena);
        let end = reply.and_then(|reply| self.judge(working, reply));
        // A hook may know a refusal where the status does not tell of one.
        let is_refused = end.as_ref().is_ok_and(|end| is_final(status_of(end.working)));
        (end, is_open && !is_refused)
    }

    fn judge(&self, working: Record<'a>, reply: Reply<'a>) -> Result<End<'a>, Fault> {
        let share = self.share;
        let working = self.answered("rewrite_insert", INSERT, working, &reply)?;
        if !matches!(status_of(working), 200 | 201 | 204) {
            return Ok(End::refused(INSERT, working, reply));
        }
        let (key, body) =
            (share.key_of_insert.as_ref().unwrap_or(&share.key), working.get(BODY).unwrap_or(Value::Null));
        let generated_id = match share.is_natural_key {
            true => share.key.of(self.input, self.arena),
            false => as_record(first_item(body)).and_then(|answer| key.of(answer, self.arena)),
        };
        let missing = || {
            Fault::new(format!("the answer to the insert has no {}: {}", key.described(), excerpt(&body.to_string())))
                .error("No generated key")
                .resolution("Set `primary_key_insert` to where the answer has the new key.")
                .setting(at("primary_key_insert"))
                .fatal()
        };
        Ok(End { generated_id: Some(generated_id.ok_or_else(missing)?), ..End::new(INSERT, INSERTED, working) })
    }

    /// Says so if the insert stays in doubt. A record that fails gets its row here, as it goes no further.
    fn after_failure(
        &self,
        mut result: Result<End<'a>, Fault>,
        working: Record<'a>,
        previous: &Previous<'a>,
    ) -> Result<End<'a>, Fault> {
        let fault = match &mut result {
            Ok(end) => end.concern.as_mut(),
            Err(fault) => Some(fault),
        };
        if let Some(fault) = fault.filter(|_| previous.intent.is_some()) {
            let own = fault.resolution.take().filter(|_| fault.fatal).map(|own| own + " ").unwrap_or_default();
            fault.resolution =
                Some(format!("{own}The insert is in doubt, and is not simply sent again. {}", advice(IN_DOUBT)));
        }
        if result.is_err() {
            let outcome = if previous.intent.is_some() { IN_DOUBT } else { Outcome::Failed };
            self.store(&End { has_error: true, ..End::new(INSERT, outcome, working) }, previous)?;
        }
        result
    }

    async fn resolve(&self, insert: &Call, working: Record<'a>, previous: &Previous<'a>) -> Result<Doubt<'a>, Fault> {
        let own_key = self.share.key.of(self.input, self.arena);
        let usable_key = previous.intent.filter(|key| !key.is_empty() && insert.operation.idempotency_header.is_some());
        Ok(match (self.find(working).await?, self.running.journal.recovery.in_doubt, usable_key) {
            (Doubt::NeverArrived, _, Some(key)) | (Doubt::Remains, None, Some(key)) => Doubt::Repeatable(key),
            (Doubt::Remains, Some(InDoubt::Resend), _) => Doubt::NeverArrived,
            (Doubt::Remains, Some(InDoubt::Skip), _) => Doubt::Arrived(own_key),
            (found, ..) => found,
        })
    }

    /// Asks the API, where there is a way to.
    async fn find(&self, working: Record<'a>) -> Result<Doubt<'a>, Fault> {
        let Errand { share, arena, .. } = *self;
        let own_key = share.key.of(self.input, arena);
        if let Some(call) = &share.find_insert {
            let reply = self.running.line.read(call, call.variables(working), None, self.halt, arena).await?;
            return Ok(match (reply.status, items(&reply.body)) {
                (404, _) => Doubt::NeverArrived,
                (200, []) if !reply.body.is_null() => Doubt::NeverArrived,
                (200, [Value::Record(found)]) => own_key
                    .or_else(|| share.key.of(**found, arena))
                    .map_or(Doubt::Remains, |key| Doubt::Arrived(Some(key))),
                _ => Doubt::Remains,
            });
        } else if !share.is_natural_key || share.lookup.is_none() {
            return Ok(Doubt::Remains);
        }
        let (looked_up, _) = self.look_up(working).await?;
        Ok(match status_of(looked_up) {
            200 if share.hooks.item("lookup_rewrite_based_on", looked_up, arena)?.is_some() => Doubt::Arrived(own_key),
            200 if matches!(looked_up.get(BODY), Some(Value::List(_))) => Doubt::NeverArrived,
            404 => Doubt::NeverArrived,
            _ => Doubt::Remains,
        })
    }

    fn key_text(&self) -> String {
        self.share.key.of(self.input, self.arena).unwrap_or(Value::Null).to_string()
    }

    fn was_rehearsed(&self) -> bool {
        let rehearsed = self.running.rehearsed.lock();
        !rehearsed.is_empty() && self.identity.ids().any(|id| rehearsed.contains(&xxh3_128(id.as_bytes())))
    }
}

fn in_doubt<'a>(working: Record<'a>, reason: &str) -> End<'a> {
    End { has_error: true, ..End::new(INSERT, IN_DOUBT, working) }.because("Insert in doubt", reason)
}
