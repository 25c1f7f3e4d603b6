//! A thread that stores what others hand it. All that waits shares its next commit.

use std::io;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use pipewright_record::Fault;
use tokio::sync::oneshot;

/// How long work that nobody waits for may gather.
const GATHERING: Duration = Duration::from_millis(20);

/// Work gathers in a `W`, and its commit gives an `R` to all who wait. The first commit that fails is the last.
pub(crate) struct Committer<W, R> {
    inbox: Arc<Inbox<W, R>>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

#[derive(Default)]
struct Inbox<W, R> {
    pending: Mutex<Pending<W, R>>,
    is_urgent: Condvar,
}

#[derive(Default)]
struct Pending<W, R> {
    work: W,
    waiters: Vec<oneshot::Sender<R>>,
    is_closed: bool,
    fault: Option<Fault>,
}

impl<W: Default + Send + 'static, R: Clone + Default + Send + 'static> Committer<W, R> {
    /// `commit` is also called when nothing has gathered.
    pub fn start(name: &str, commit: impl FnMut(W) -> Result<R, Fault> + Send + 'static) -> io::Result<Self> {
        let inbox = Arc::new(Inbox::default());
        let own_inbox = inbox.clone();
        let thread = std::thread::Builder::new().name(name.into()).spawn(move || own_inbox.serve(commit))?;
        Ok(Committer { inbox, thread: Mutex::new(Some(thread)) })
    }
}

impl<W, R> Committer<W, R> {
    /// What is added is stored shortly.
    pub fn note(&self, add: impl FnOnce(&mut W)) -> Result<(), Fault> {
        let mut pending = self.inbox.pending.lock();
        add(&mut pending.work);
        pending.fault.clone().map_or(Ok(()), Err)
    }

    /// As [`Committer::note`], and ends only when it is stored.
    pub async fn confirm(&self, add: impl FnOnce(&mut W)) -> Result<R, Fault> {
        let (waiter, stored) = oneshot::channel();
        {
            let mut pending = self.inbox.pending.lock();
            if pending.is_closed {
                drop(waiter);
            } else {
                add(&mut pending.work);
                pending.waiters.push(waiter);
                self.inbox.is_urgent.notify_one();
            }
        }
        stored.await.map_err(|_| self.fault().unwrap_or_else(|| Fault::new("the run has ended").fatal()))
    }

    /// Stores what is left.
    pub fn close(&self) -> Result<(), Fault> {
        self.inbox.pending.lock().is_closed = true;
        self.inbox.is_urgent.notify_one();
        // A thread that panicked has dropped its waiters, which is all that anyone needs to know.
        let _ = self.thread.lock().take().map(JoinHandle::join);
        self.fault().map_or(Ok(()), Err)
    }

    fn fault(&self) -> Option<Fault> {
        self.inbox.pending.lock().fault.clone()
    }
}

impl<W, R> Drop for Committer<W, R> {
    fn drop(&mut self) {
        let _ = self.close();
    }
}

impl<W: Default, R: Clone + Default> Inbox<W, R> {
    fn serve(&self, mut commit: impl FnMut(W) -> Result<R, Fault>) {
        loop {
            let mut pending = self.pending.lock();
            self.is_urgent.wait_while_for(&mut pending, |it| it.waiters.is_empty() && !it.is_closed, GATHERING);
            let (work, waiters) = (std::mem::take(&mut pending.work), std::mem::take(&mut pending.waiters));
            let is_closed = pending.is_closed;
            drop(pending);

            match commit(work) {
                Ok(result) => waiters.into_iter().for_each(|waiter| _ = waiter.send(result.clone())),
                Err(fault) => {
                    *self.pending.lock() = Pending { is_closed: true, fault: Some(fault), ..Pending::default() };
                    return;
                }
            }
            if is_closed {
                return;
            }
        }
    }
}
