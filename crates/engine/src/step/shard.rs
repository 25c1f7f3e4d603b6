//! One of several runs that divide the records between them, and what a step needs of that division.

use std::fmt;
use std::str::FromStr;

use pipewright_record::{Date, DateTime, Path};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 0.
    pub index: u32,
    pub count: u32,
}

/// What a step needs for shards to give the result of a whole run. See [`crate::Checker::sharding`].
#[derive(Clone, Debug, PartialEq)]
pub enum Sharding {
    /// Each record stands alone. For a source: every reading gives the same records in the same order.
    Anyhow,
    /// Records that agree in these input fields must meet in one shard. Dividing by only some of them does that too.
    ByKey(Vec<Path>),
    /// As `ByKey`, for a step that stores each key with its [`Shard::bucket`], and so needs all of the fields used.
    ByStoredKey(Vec<Path>),
    /// A file's records must come to one shard, one after another.
    ByFile,
    /// Why no division will do, as the end of "this step cannot run in shards: …".
    Never(String),
}

impl Shard {
    pub const WHOLE: Shard = Shard { index: 0, count: 1 };
    pub const MOST: u32 = 100_000;

    /// A key's hash, which is stored. The order of its parts does not matter, and any two values that a step takes for
    /// equal have the same: `1`, `1.0` and `"1"`, one instant in two zones, or texts that a database
    /// takes for the same but for case or spaces at the end.
    pub fn bucket<'t>(plain_parts: impl IntoIterator<Item = &'t str>) -> u64 {
        plain_parts.into_iter().map(str::trim_end).map(hash_of_part).fold(0, u64::wrapping_add) >> 1
    }

    pub fn has(self, bucket: u64) -> bool {
        bucket % u64::from(self.count) == u64::from(self.index)
    }
}

fn hash_of_part(text: &str) -> u64 {
    match text.bytes().next() {
        // Equal lists and records can be spelt in too many ways, so they all go to one shard.
        Some(b'[' | b'{') => 0,
        Some(b'-' | b'0'..=b'9') if is_number(text) => {
            let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
            let significant = mantissa.trim_matches(['-', '0', '.']);
            let Some((whole, fraction)) = significant.split_once('.') else { return xxh3_64(significant.as_bytes()) };
            let mut hasher = Xxh3Default::new();
            [whole, fraction].iter().for_each(|digits| hasher.update(digits.as_bytes()));
            hasher.digest()
        }
        Some(b'0'..=b'9') if let Some(DateTime { local, offset_minutes }) = DateTime::parse_iso(text) => {
            let elapsed = local.duration_since(Date::MIN.into()).as_nanos();
            xxh3_64(&(elapsed - i128::from(offset_minutes.unwrap_or(0)) * 60_000_000_000).to_le_bytes())
        }
        _ if text.bytes().any(|byte| byte.is_ascii_uppercase()) => xxh3_64(text.to_ascii_lowercase().as_bytes()),
        _ => xxh3_64(text.as_bytes()),
    }
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit()) || text.parse::<f64>().is_ok()
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        match numbers {
            None => Err("write it as K/N, as in 0/4".into()),
            Some((_, count)) if count == 0 || count > Self::MOST => Err(format!("N is from 1 to {}", Self::MOST)),
            Some((index, count)) if index >= count => Err(format!("shards count from 0, so the last is {}", count - 1)),
            Some((index, count)) => Ok(Shard { index, count }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_keys_share_a_bucket_however_they_are_spelt() {
        let groups: [&[&str]; 5] = [
            &["12.5", "12.50", "1.25e1", "125E-1"],
            &["0", "-0.0", "0e9"],
            &["7", "7.0"],
            &["2026-03-01T10:00:00Z", "2026-03-01T11:30:00+01:30"],
            &["K7", "k7 "],
        ];
        let buckets = groups.map(|group| group.iter().map(|text| Shard::bucket([*text])).collect::<Vec<_>>());
        assert!(buckets.iter().all(|group| group.iter().all(|bucket| *bucket == group[0])), "{buckets:?}");
        assert_eq!(buckets.iter().map(|group| group[0]).collect::<std::collections::HashSet<_>>().len(), groups.len());
        assert_eq!(Shard::bucket(["a", "b"]), Shard::bucket(["b", "a"]));
        assert_eq!(Shard::bucket(["K7"]), xxh3_64(b"k7") >> 1, "stored buckets must stay valid");
    }
}
