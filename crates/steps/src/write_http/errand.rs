//! Sends one batch: notes the intent, sends, reads the answer, and sends again the records that may be.

use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use pipewright_connect::http::{Answer, Client, Delivery, Halt, HttpConnection, Outgoing, Purpose};
use pipewright_engine::{InDoubt, Outcome, Request, WriteAccess};
use pipewright_record::{Fault, Setting};
use pipewright_state::{Entry, Fate, Journal, Ledger};

use super::batch::{ALREADY_GONE, Batch, SENT, SKIPPED, TOLERATED, Verdict, doubtful};
use super::finalize::Exchange;
use super::operation::{Operation, Operations};

/// Of an answer, in the log table.
const MOST_LOGGED_RESPONSE: usize = 64 << 10;

/// What is the same for all of a writer's requests in a run.
pub struct Mission {
    pub step: String,
    pub connection: Arc<HttpConnection>,
    pub operations: Operations,
    pub journal: Arc<Journal>,
    pub job_key: String,
    /// What `#now` gives, so that a request is the same when it is resumed.
    pub job_started: Timestamp,
    /// Whether a later step takes the answers.
    pub keeps_responses: bool,
}

/// Only a real run has this.
pub struct Means {
    pub client: Arc<Client>,
    pub ledger: Ledger,
    pub access: WriteAccess,
}

/// The worker makes and drops it, as it does the batch. What a lane allocates is then soon free, and stays in its cache.
pub struct Report {
    /// One for each member.
    pub verdicts: Vec<Verdict>,
    /// Trouble with the ledger or the finalizer, which ends the run.
    pub fault: Option<Fault>,
}

impl Report {
    pub fn on(batch: &Batch) -> Self {
        Report { verdicts: vec![Verdict::of(Ok(Outcome::Stopped)); batch.members.len()], fault: None }
    }
}

pub struct Errand<'e> {
    pub mission: &'e Mission,
    pub operation: &'e Operation,
    pub batch: &'e Batch,
    pub stops_on_error: bool,
}

/// What an answer means for one record.
#[derive(Clone)]
struct Finding {
    verdict: Verdict,
    fate: Fate,
    may_retry: bool,
}

impl Finding {
    fn of(result: Result<Outcome, Fault>, fate: Fate) -> Self {
        Finding { verdict: Verdict::of(result), fate, may_retry: false }
    }
}

impl Errand<'_> {
    pub async fn run(self, means: &Means, halt: Halt, report: &mut Report) {
        if !halt.is_halted() {
            report.fault = self.deliver(means, &halt, report).await.err();
        }
        let ends_run =
            |verdict: &Verdict| verdict.result.as_ref().is_err_and(|fault| fault.fatal || self.stops_on_error);
        if report.fault.is_some() || report.verdicts.iter().any(ends_run) {
            halt.halt_later();
        }
    }

    /// What comes of the answer that a pipeline test gives to the request, if it gives one. Nothing is sent.
    pub fn replayed(&self, request: &Outgoing) -> Option<Vec<Verdict>> {
        let findings = self.judge(request, self.mission.connection.replayed(request)?, self.batch.members.len());
        Some(findings.into_iter().map(|finding| finding.verdict).collect())
    }

    async fn deliver(&self, means: &Means, halt: &Halt, report: &mut Report) -> Result<(), Fault> {
        let Errand { mission, operation, batch, .. } = self;
        let mut pending = batch.everyone();
        let choice = mission.journal.recovery.in_doubt;
        if batch.is_in_doubt(operation) && choice != Some(InDoubt::Resend) {
            let verdict = if choice.is_some() { Verdict::of(Ok(SKIPPED)) } else { self.still_in_doubt(&pending) };
            report.verdicts.fill(verdict);
            let skipped = vec![Finding::of(Ok(SKIPPED), Fate::Skipped); pending.len()];
            return choice.map_or(Ok(()), |_| means.ledger.note(&self.entries(&pending, &skipped)));
        }
        let is_halted = || halt.is_halted();
        let purpose = Purpose::Write { access: means.access, is_repeatable: operation.is_repeatable() };
        for retries in 0.. {
            let request = batch.request(&pending, operation, &mission.job_key);
            if operation.needs_intent() {
                let intent = vec![Finding::of(Ok(Outcome::Stopped), Fate::InDoubt); pending.len()];
                means.ledger.confirm(&self.entries(&pending, &intent)).await?;
            }
            let began = Instant::now();
            let mut delivery = means.client.send(&request, purpose, &is_halted).await;
            mission.connection.log(&mission.step, &request, &mut delivery, pending.len(), began);
            // Before the ledger, so that nothing counts as delivered that a kill has kept out of the log.
            let mut logged = Ok(());
            if let Some(finalizer) = &operation.finalizer
                && let Some(exchange) = self.exchange(&request, &mut delivery, pending.len(), began)
            {
                logged = Box::pin(finalizer.clone().record(mission, exchange)).await;
            }
            let findings = self.judge(&request, delivery, pending.len());
            let noted = match logged {
                // A resume repeats it, and logs it then.
                Err(fault) if operation.is_repeatable() => Err(fault),
                _ => means.ledger.note(&self.entries(&pending, &findings)).and(logged),
            };
            let mut again = Vec::new();
            for (place, finding) in pending.into_iter().zip(findings) {
                again.extend(finding.may_retry.then_some(place));
                report.verdicts[place] = finding.verdict;
            }
            noted?;
            if again.is_empty() || !means.client.back_off(retries, &is_halted).await {
                break;
            }
            pending = again;
        }
        Ok(())
    }

    /// It stops the run only at the end, so that one doubt does not hold up everything else.
    fn still_in_doubt(&self, members: &[usize]) -> Verdict {
        let shown = self.mission.connection.show(&self.batch.request(members, self.operation, &self.mission.job_key));
        let mut fault =
            Fault::new(format!("an earlier run sent {} {} and got no clear answer", shown.method, shown.url));
        fault.request = Some(shown.abridged());
        if self.stops_on_error { Verdict::in_doubt(fault) } else { Verdict::of(Err(doubtful(fault))) }
    }

    fn entries(&self, members: &[usize], findings: &[Finding]) -> Vec<u8> {
        let (mut entries, group) = (Vec::with_capacity(members.len() * 40), self.batch.group(members));
        let mut last_response: Option<&Arc<str>> = None;
        for (place, Finding { verdict, fate, .. }) in members.iter().zip(findings) {
            let entry = Entry { group, fate: *fate, status: verdict.status, ..self.batch.members[*place].entry };
            let is_shared =
                last_response.zip(verdict.response.as_ref()).is_some_and(|(last, own)| Arc::ptr_eq(last, own));
            last_response = verdict.response.as_ref();
            entry.write((!is_shared).then(|| last_response.map_or(&[][..], |text| text.as_bytes())), &mut entries);
        }
        entries
    }

    fn judge(&self, request: &Outgoing, mut delivery: Delivery, records: usize) -> Vec<Finding> {
        let (operation, secrets) = (self.operation, &self.mission.connection.secrets);
        let (status, in_doubt) = match &delivery {
            Delivery::Answered(answer) => (answer.status.as_u16(), answer.leaves_doubt()),
            Delivery::Lost(lost) => (0, lost.in_doubt),
            Delivery::NotSent => {
                return vec![Finding::of(Ok(Outcome::Stopped), self.fate_after_failure(false)); records];
            }
        };
        let mut finding = match (&mut delivery, status) {
            (Delivery::Answered(answer), 200..=299) if operation.results.is_some() => {
                return self.judge_each(request, answer, records);
            }
            (_, 207) => {
                let fault = delivery.fault(&self.mission.connection.show(request), secrets);
                let advice = "That status says that each record has a result of its own. Set `results` to read them.";
                let fault = doubtful(fault).resolution(advice).setting(Setting::from(operation.name).join("results"));
                Finding::of(Err(fault), Fate::InDoubt)
            }
            (_, 200..=299) => Finding::of(Ok(SENT), Fate::Delivered),
            // For several records, a 404 is about the URL and says nothing of them.
            (_, 404 | 410) if self.batch.is_delete && operation.max_batch == 1 => {
                Finding::of(Ok(ALREADY_GONE), Fate::Delivered)
            }
            _ if operation.continue_on.contains(status) => Finding::of(Ok(TOLERATED), Fate::Tolerated),
            _ => {
                let fault = delivery.fault(&self.mission.connection.show(request), secrets);
                let fault = if in_doubt && !operation.is_repeatable() { doubtful(fault) } else { fault };
                Finding::of(Err(fault), self.fate_after_failure(in_doubt))
            }
        };
        finding.verdict.status = status;
        if let (Delivery::Answered(answer), Ok(_), true) =
            (&mut delivery, &finding.verdict.result, self.mission.keeps_responses)
        {
            finding.verdict.response = answer.whole_text(secrets).ok().map(Into::into);
        }
        vec![finding; records]
    }

    /// With an idempotency key, an attempt before the last may have been applied.
    fn fate_after_failure(&self, in_doubt: bool) -> Fate {
        let was_doubtful = self.batch.precedent.is_some_and(|last| last.is_doubtful);
        if in_doubt || (was_doubtful && self.operation.is_repeatable()) { Fate::InDoubt } else { Fate::Failed }
    }

    fn judge_each(&self, request: &Outgoing, answer: &mut Answer, records: usize) -> Vec<Finding> {
        let (status, text) = (answer.status, answer.whole_text(&self.mission.connection.secrets).unwrap_or_default());
        let shown = std::cell::LazyCell::new(|| self.mission.connection.show(request));
        let fault = |happened: String, response: &str| {
            let secrets = &self.mission.connection.secrets;
            let reason =
                format!("{} {} was answered with {status}, {}", shown.method, shown.url, secrets.redact(&happened));
            let mut fault = Fault::new(reason);
            (fault.request, fault.response) =
                (Some(shown.abridged()), Some(Request::abridge(&secrets.redact(response))));
            fault
        };
        let mut findings = match self.operation.results.as_ref().map(|results| results.read(&text, records)).transpose()
        {
            Ok(items) => Vec::from_iter(items.into_iter().flatten().map(|item| match item.failure {
                Some((why, may_retry)) => {
                    let fault = fault(format!("but this record failed: {why}"), &item.text).error("Record refused");
                    Finding { may_retry, ..Finding::of(Err(fault.resolution("Correct the record.")), Fate::Failed) }
                }
                None => {
                    let mut finding = Finding::of(Ok(SENT), Fate::Delivered);
                    finding.verdict.response = self.mission.keeps_responses.then(|| item.text.into());
                    finding
                }
            })),
            Err(why) => {
                let fault = fault(format!("but the results cannot be told from the answer: {why}"), &text);
                let fault = doubtful(fault).setting(Setting::from(self.operation.name).join("results"));
                vec![Finding::of(Err(fault), Fate::InDoubt); records]
            }
        };
        findings.iter_mut().for_each(|finding| finding.verdict.status = status.as_u16());
        findings
    }

    fn exchange(
        &self,
        request: &Outgoing,
        delivery: &mut Delivery,
        records: usize,
        began: Instant,
    ) -> Option<Exchange> {
        let connection = &self.mission.connection;
        let (status, response) = match delivery {
            Delivery::Answered(answer) => {
                (Some(answer.status.as_u16()), answer.text(MOST_LOGGED_RESPONSE, &connection.secrets))
            }
            Delivery::Lost(lost) => (None, connection.secrets.redact(&lost.cause)),
            Delivery::NotSent => return None,
        };
        let milliseconds = began.elapsed().as_millis() as u64;
        let operation = self.operation.name;
        Some(Exchange { operation, request: connection.show(request), records, status, milliseconds, response })
    }
}
