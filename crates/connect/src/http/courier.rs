//! Keeps several errands under way, and those that are about the same thing in order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use hashbrown::HashMap;
use parking_lot::Mutex;
use tokio::runtime::Handle;

/// Made into a future only when it starts, as a waiting one would take far more memory.
type Errand = Box<dyn FnOnce(Halt) -> Pin<Box<dyn Future<Output = ()> + Send>> + Send>;

/// How many slots in a row share a lane. A few errands at once are not worth a second thread.
const SLOTS_TOGETHER: usize = 8;

pub struct Courier {
    desk: Arc<Desk>,
}

struct Desk {
    lanes: Vec<Handle>,
    queue: Mutex<Queue>,
    halted_from: AtomicU64,
}

/// An errand's view of the run. One that is halted still runs, to say so, and must send nothing.
pub struct Halt {
    desk: Arc<Desk>,
    number: u64,
}

impl Halt {
    pub fn is_halted(&self) -> bool {
        self.desk.halted_from.load(Ordering::Relaxed) <= self.number
    }

    /// Halts every later errand. Earlier ones go on.
    pub fn halt_later(&self) {
        self.desk.halted_from.fetch_min(self.number + 1, Ordering::Relaxed);
    }
}

/// Errands are numbered in the order given, which is input order.
#[derive(Default)]
struct Queue {
    next_number: u64,
    /// The lane of each. A slot keeps to one, and so needs only one socket.
    free_slots: Vec<usize>,
    /// Every errand that has not ended.
    jobs: HashMap<u64, Job>,
    /// Those that wait only for a slot.
    ready: BinaryHeap<Reverse<u64>>,
    /// For each key, the last errand that has it and has not ended.
    last_with: HashMap<u64, u64>,
}

struct Job {
    errand: Option<Errand>,
    keys: Vec<u64>,
    waits_for: usize,
    followers: Vec<u64>,
}

impl Courier {
    pub(super) fn new(lanes: Vec<Handle>, concurrency: usize) -> Self {
        let free_slots = (0..concurrency).rev().map(|slot| slot / SLOTS_TOGETHER % lanes.len()).collect();
        let queue = Mutex::new(Queue { free_slots, ..Queue::default() });
        Courier { desk: Arc::new(Desk { lanes, queue, halted_from: AtomicU64::new(u64::MAX) }) }
    }

    /// The number that the next errand will get.
    pub fn next_number(&self) -> u64 {
        self.desk.queue.lock().next_number
    }

    /// Queues an errand, which starts once all earlier ones that share a key with it have ended.
    pub fn send<F: Future<Output = ()> + Send + 'static>(
        &self,
        keys: Vec<u64>,
        errand: impl FnOnce(Halt) -> F + Send + 'static,
    ) {
        let mut queue = self.desk.queue.lock();
        queue.add(keys, Box::new(|halt| Box::pin(errand(halt))));
        self.desk.fill_slots(&mut queue);
    }

    /// Those that wait are run at once, to say that they were not sent, as a slot may never come free.
    pub fn halt_from(&self, first: u64) {
        self.desk.halted_from.fetch_min(first, Ordering::Relaxed);
        for (&number, job) in self.desk.queue.lock().jobs.iter_mut().filter(|(number, _)| **number >= first) {
            if let Some(errand) = &mut job.errand {
                let errand = std::mem::replace(errand, Box::new(|_| Box::pin(async {})));
                self.desk.lanes[0].spawn(errand(Halt { desk: self.desk.clone(), number }));
            }
        }
    }
}

impl Desk {
    fn fill_slots(self: &Arc<Self>, queue: &mut Queue) {
        while let Some(&lane) = queue.free_slots.last()
            && let Some(first) = queue.take()
        {
            queue.free_slots.pop();
            self.lanes[lane].spawn(self.clone().carry(lane, first));
        }
    }

    /// Uses one slot for as long as there are errands for it.
    async fn carry(self: Arc<Self>, lane: usize, mut next: (u64, Errand)) {
        loop {
            let (number, errand) = next;
            errand(Halt { desk: self.clone(), number }).await;
            let mut queue = self.queue.lock();
            queue.end(number);
            let Some(own) = queue.take() else { return queue.free_slots.push(lane) };
            self.fill_slots(&mut queue);
            next = own;
        }
    }
}

impl Queue {
    fn add(&mut self, keys: Vec<u64>, errand: Errand) {
        let number = self.next_number;
        self.next_number += 1;
        let mut waits_for = 0;
        for key in &keys {
            if let Some(earlier) = self.last_with.insert(*key, number).and_then(|last| self.jobs.get_mut(&last)) {
                earlier.followers.push(number);
                waits_for += 1;
            }
        }
        self.ready.extend((waits_for == 0).then_some(Reverse(number)));
        self.jobs.insert(number, Job { errand: Some(errand), keys, waits_for, followers: Vec::new() });
    }

    fn take(&mut self) -> Option<(u64, Errand)> {
        let Reverse(number) = self.ready.pop()?;
        Some((number, self.jobs.get_mut(&number)?.errand.take()?))
    }

    fn end(&mut self, number: u64) {
        let Some(ended) = self.jobs.remove(&number) else { return };
        for key in ended.keys {
            if self.last_with.get(&key) == Some(&number) {
                self.last_with.remove(&key);
            }
        }
        for follower in ended.followers {
            if let Some(job) = self.jobs.get_mut(&follower) {
                job.waits_for -= 1;
                self.ready.extend((job.waits_for == 0).then_some(Reverse(follower)));
            }
        }
    }
}
