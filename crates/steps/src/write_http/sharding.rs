//! Which of a writer's records must stay in one shard to keep their order.

use pipewright_engine::Sharding;

use super::operation::Operations;

impl Operations {
    pub fn sharding(&self) -> Sharding {
        let never = |why: &str| Sharding::Never(why.into());
        if self.all().any(|it| (it.max_batch, it.max_bytes) == (usize::MAX, usize::MAX)) {
            return never("one request is to hold all records");
        } else if !self.key.is_empty() {
            return Sharding::ByKey(self.key.clone());
        }
        let Some(first) = self.all().next() else { return Sharding::Anyhow };
        let in_url = &first.request.fields[..first.request.fields_in_url];
        // An upsert with fields in its URL keeps its order by those, and by those that tie it to a delete.
        let tied = |tying: &[_]| tying.iter().filter(|it| in_url.is_empty() || in_url.contains(it)).cloned().collect();
        let key: Vec<_> = self.tying_fields().map_or_else(|| in_url.to_vec(), tied);
        match key.is_empty() {
            false => Sharding::ByKey(key),
            true if self.all().count() == 1 && first.is_post() => Sharding::Anyhow,
            true => never("its requests may replace one another, and it has no `key` to tell which"),
        }
    }
}
