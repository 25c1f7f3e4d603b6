//! One line of the ledger, and its stored form, which later versions must go on reading.

/// What is known of a record's delivery. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Its request was about to leave, or got no clear answer.
    InDoubt = 0,
    Delivered = 1,
    /// Refused, or never sent.
    Failed = 2,
    /// Answered with a status of `continue_on`.
    Tolerated = 3,
    /// In doubt, and the user chose to leave it at that.
    Skipped = 4,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Names the record for the length of a job. A later entry with the same ticket replaces this one.
    pub ticket: u64,
    /// A hash of the record's key, or of its place in the input.
    pub identity: u64,
    /// A hash of the values that are sent.
    pub content: u64,
    /// A hash of the tickets of all records in its request.
    pub group: u64,
    pub fate: Fate,
    /// Whether its method is one that does something again each time, as POST does.
    pub is_post: bool,
    /// 0 without an answer.
    pub status: u16,
}

impl Entry {
    /// Without a response of its own, it has that of the entry before, as the records of a batch do.
    pub fn write(&self, response: Option<&[u8]>, out: &mut Vec<u8>) {
        for number in [self.ticket, self.identity, self.content, self.group] {
            out.extend_from_slice(&number.to_le_bytes());
        }
        out.extend_from_slice(&[self.fate as u8, self.is_post.into()]);
        out.extend_from_slice(&self.status.to_le_bytes());
        out.extend_from_slice(&response.map_or(u32::MAX, |own| own.len() as u32).to_le_bytes());
        out.extend_from_slice(response.unwrap_or_default());
    }

    /// As [`Entry::write`], for one that stands alone.
    pub fn stored(&self, response: &str) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(40 + response.len());
        self.write(Some(response.as_bytes()), &mut bytes);
        bytes
    }

    pub(super) fn read<'b>(bytes: &mut &'b [u8]) -> Option<(Entry, Option<&'b [u8]>)> {
        fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
            bytes.split_off(..N)?.try_into().ok()
        }
        let [ticket, identity, content, group] = [(); 4].map(|()| take(bytes).map(u64::from_le_bytes));
        let [fate, is_post] = take(bytes)?;
        let fates = [Fate::InDoubt, Fate::Delivered, Fate::Failed, Fate::Tolerated, Fate::Skipped];
        let entry = Entry {
            ticket: ticket?,
            identity: identity?,
            content: content?,
            group: group?,
            fate: *fates.get(usize::from(fate))?,
            is_post: is_post != 0,
            status: u16::from_le_bytes(take(bytes)?),
        };
        match u32::from_le_bytes(take(bytes)?) {
            u32::MAX => Some((entry, None)),
            length => Some((entry, Some(bytes.split_off(..length as usize)?))),
        }
    }
}
