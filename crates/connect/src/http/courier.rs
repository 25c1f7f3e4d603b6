//! Keeps several errands under way, and those that are about the same thing in order.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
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

/// Errands are numbered in the order given, which is input order. Thousands wait, so a lane touches only its own job
/// and the next: what it looked up by hash was never in its cache.
#[derive(Default)]
struct Queue {
    /// The lane of each. A slot keeps to one, and so needs only one socket.
    free_slots: Vec<usize>,
    /// From the first that has not ended, which has the number `first`.
    jobs: VecDeque<Job>,
    first: u64,
    /// The first job that no slot has looked at.
    unseen: u64,
    /// Those that were passed over, and now wait only for a slot.
    freed: BinaryHeap<Reverse<u64>>,
    /// For each key, the last errand that had it. That may have ended.
    last_with: HashMap<u64, u64>,
}

struct Job {
    errand: Option<Errand>,
    has_ended: bool,
    waits_for: u32,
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
        self.desk.queue.lock().next_number()
    }

    /// Queues an errand, which starts once all earlier ones that share a key with it have ended.
    pub fn send<F: Future<Output = ()> + Send + 'static>(
        &self,
        keys: &[u64],
        errand: impl FnOnce(Halt) -> F + Send + 'static,
    ) {
        let errand: Errand = Box::new(|halt| Box::pin(errand(halt)));
        let mut queue = self.desk.queue.lock();
        queue.add(keys, errand);
        self.desk.fill_slots(&mut queue);
    }

    /// Those that wait are run at once, to say that they were not sent, as a slot may never come free.
    pub fn halt_from(&self, first: u64) {
        self.desk.halted_from.fetch_min(first, Ordering::Relaxed);
        let mut queue = self.desk.queue.lock();
        for (number, job) in (queue.first..).zip(&mut queue.jobs).filter(|(number, _)| *number >= first) {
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
    fn next_number(&self) -> u64 {
        self.first + self.jobs.len() as u64
    }

    fn job(&mut self, number: u64) -> Option<&mut Job> {
        self.jobs.get_mut(number.checked_sub(self.first)? as usize).filter(|job| !job.has_ended)
    }

    fn add(&mut self, keys: &[u64], errand: Errand) {
        if self.last_with.len() + keys.len() > self.last_with.capacity() {
            self.last_with.retain(|_, last| *last >= self.first);
            // As much again, or the next few keys would bring another sweep.
            self.last_with.reserve(self.last_with.len() + keys.len());
        }
        let (number, mut waits_for) = (self.next_number(), 0);
        for key in keys {
            if let Some(earlier) = self.last_with.insert(*key, number).and_then(|last| self.job(last)) {
                earlier.followers.push(number);
                waits_for += 1;
            }
        }
        self.jobs.push_back(Job { errand: Some(errand), has_ended: false, waits_for, followers: Vec::new() });
    }

    /// The earliest errand that waits for no other.
    fn take(&mut self) -> Option<(u64, Errand)> {
        let number = self.freed.pop().map(|Reverse(number)| number).or_else(|| {
            let number =
                (self.unseen..self.next_number()).find(|it| self.job(*it).is_some_and(|job| job.waits_for == 0));
            self.unseen = number.map_or(self.next_number(), |number| number + 1);
            number
        })?;
        Some((number, self.job(number)?.errand.take()?))
    }

    fn end(&mut self, number: u64) {
        let Some(ended) = self.job(number) else { return };
        ended.has_ended = true;
        for follower in std::mem::take(&mut ended.followers) {
            let was_passed_over = follower < self.unseen;
            let Some(job) = self.job(follower) else { continue };
            job.waits_for -= 1;
            if job.waits_for == 0 && was_passed_over {
                self.freed.push(Reverse(follower));
            }
        }
        while self.jobs.pop_front_if(|job| job.has_ended).is_some() {
            self.first += 1;
        }
    }
}
