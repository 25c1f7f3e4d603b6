//! Reads standard input or a pipe on a thread of its own, since a read that is waiting cannot be cancelled.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::Duration;

use pipewright_engine::Cancel;

const BLOCK_BYTES: usize = 64 << 10;
const BLOCKS_AHEAD: usize = 8;
const PATIENCE: Duration = Duration::from_millis(50);

pub(super) struct Stream {
    blocks: Receiver<io::Result<Vec<u8>>>,
    block: Cursor<Vec<u8>>,
    cancel: Cancel,
}

impl Stream {
    pub fn of<R: Read>(open: impl FnOnce() -> io::Result<R> + Send + 'static, cancel: &Cancel) -> Stream {
        let (sender, blocks) = mpsc::sync_channel(BLOCKS_AHEAD);
        std::thread::spawn(move || {
            if let Err(error) = open().and_then(|source| pump(source, &sender)) {
                let _ = sender.send(Err(error));
            }
        });
        Stream { blocks, block: Cursor::default(), cancel: cancel.clone() }
    }
}

/// Ends with the source, or when the stream has been dropped.
fn pump(mut source: impl Read, sender: &SyncSender<io::Result<Vec<u8>>>) -> io::Result<()> {
    let mut block = vec![0; BLOCK_BYTES];
    loop {
        match source.read(&mut block) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
            Ok(length) if length == 0 || sender.send(Ok(block[..length].to_vec())).is_err() => return Ok(()),
            Ok(_) => {}
        }
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.block.position() == self.block.get_ref().len() as u64 {
            if self.cancel.is_cancelled() {
                return Err(io::Error::other("the run was cancelled"));
            }
            match self.blocks.recv_timeout(PATIENCE) {
                Ok(block) => self.block = Cursor::new(block?),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        self.block.read(buffer)
    }
}
