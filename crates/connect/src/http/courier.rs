//! Keeps several requests in flight, and those that are about the same thing in order.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, mpsc};

use parking_lot::Mutex;
use pipewright_engine::{RunContext, WriteAccess};
use pipewright_record::Fault;
use tokio::runtime::{Builder, Runtime};

use super::{Answer, Client, HttpConnection, Outgoing, SendError};

pub struct Parcel {
    pub request: Outgoing,
    /// Parcels with the same key are sent one at a time, in order.
    pub key: Vec<u8>,
    /// Whether no later parcel may start once this one is refused or lost.
    pub halts_on_failure: bool,
}

#[derive(Debug)]
pub enum Delivery {
    Answered(Answer),
    Lost(SendError),
    /// The run was halted first.
    NotSent,
}

pub struct Courier {
    desk: Arc<Desk>,
    runtime: Option<Runtime>,
}

struct Desk {
    client: Client,
    queue: Mutex<Queue>,
}

/// Parcels are numbered in the order given, which is input order.
#[derive(Default)]
struct Queue {
    next_number: u64,
    halted_from: Option<u64>,
    free_slots: usize,
    /// Those that wait only for a slot.
    ready: BTreeMap<u64, Job>,
    /// For each key that is ready or in flight, those that wait behind it.
    behind: HashMap<Vec<u8>, VecDeque<Job>>,
}

struct Job {
    number: u64,
    parcel: Parcel,
    deliveries: mpsc::Sender<(u64, Delivery)>,
}

impl Courier {
    pub fn start(
        connection: &HttpConnection,
        concurrency: usize,
        run: &RunContext,
        access: WriteAccess,
    ) -> Result<Courier, Fault> {
        let runtime = Builder::new_multi_thread().worker_threads(1).thread_name("pipewright-http").enable_all().build();
        let runtime = runtime.map_err(|error| Fault::new(format!("HTTP cannot be set up: {error}")))?;
        let client = runtime.block_on(async { Client::open(connection, run, access) })?;
        let queue = Mutex::new(Queue { free_slots: concurrency, ..Queue::default() });
        Ok(Courier { desk: Arc::new(Desk { client, queue }), runtime: Some(runtime) })
    }

    /// Queues parcels, and gives the number of the first. Each gets one delivery, in the order in which they end.
    pub fn send(&self, parcels: impl IntoIterator<Item = Parcel>) -> (u64, mpsc::Receiver<(u64, Delivery)>) {
        let (deliveries, receiver) = mpsc::channel();
        let mut queue = self.desk.queue.lock();
        let first = queue.next_number;
        for parcel in parcels {
            let job = Job { number: queue.next_number, parcel, deliveries: deliveries.clone() };
            queue.next_number += 1;
            match queue.behind.entry(job.parcel.key.clone()) {
                Entry::Occupied(waiting) => waiting.into_mut().push_back(job),
                Entry::Vacant(free) => {
                    free.insert(VecDeque::new());
                    queue.ready.insert(job.number, job);
                }
            }
        }
        if let Some(from) = queue.halted_from {
            queue.halt_from(from);
        }
        while let (Some(runtime), Some(job)) = (&self.runtime, queue.take()) {
            runtime.spawn(self.desk.clone().carry(job));
        }
        (first, receiver)
    }

    /// Starts no parcel from this number on. Those in flight still get their answer.
    pub fn halt_from(&self, number: u64) {
        self.desk.queue.lock().halt_from(number);
    }
}

impl Drop for Courier {
    fn drop(&mut self) {
        // Waiting would hang on a name lookup that cannot be interrupted.
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Desk {
    /// Uses one slot for as long as there are parcels for it.
    async fn carry(self: Arc<Self>, mut job: Job) {
        loop {
            let Job { number, parcel, deliveries } = job;
            let delivery = self.client.send(parcel.request).await.map_or_else(Delivery::Lost, Delivery::Answered);
            let mut queue = self.queue.lock();
            if parcel.halts_on_failure && !matches!(&delivery, Delivery::Answered(answer) if answer.status.is_success())
            {
                queue.halt_from(number + 1);
            }
            // Nobody listens once a cancelled run has stopped waiting.
            let _ = deliveries.send((number, delivery));
            queue.release(&parcel.key);
            let Some(next) = queue.take() else { return };
            job = next;
        }
    }
}

impl Queue {
    fn take(&mut self) -> Option<Job> {
        let free_slots = self.free_slots.checked_sub(1)?;
        let (_, job) = self.ready.pop_first()?;
        self.free_slots = free_slots;
        Some(job)
    }

    /// Frees a slot and a key. That readies at most one parcel, so the freed slot is enough for it.
    fn release(&mut self, key: &[u8]) {
        self.free_slots += 1;
        match self.behind.get_mut(key).and_then(VecDeque::pop_front) {
            Some(job) => _ = self.ready.insert(job.number, job),
            None => _ = self.behind.remove(key),
        }
    }

    fn halt_from(&mut self, number: u64) {
        let from = *self.halted_from.insert(self.halted_from.map_or(number, |earlier| earlier.min(number)));
        let give_back = |job: Job| _ = job.deliveries.send((job.number, Delivery::NotSent));
        for waiting in self.behind.values_mut() {
            waiting.split_off(waiting.partition_point(|job| job.number < from)).into_iter().for_each(give_back);
        }
        for job in self.ready.split_off(&from).into_values() {
            self.behind.remove(&job.parcel.key);
            give_back(job);
        }
    }
}
