//! A value that outlives batches, and that all threads read without copying it.

use crate::{Arena, Value};

pub struct Frozen {
    value: Value<'static>,
    _arena: Box<Arena>,
}

// SAFETY: a value is plain data and shapes, which are `Sync`. The arena is not, but nothing reaches it until the drop.
#[allow(unsafe_code)]
unsafe impl Sync for Frozen {}

impl Frozen {
    #[allow(unsafe_code)]
    pub fn build<E>(build: impl for<'a> FnOnce(&'a Arena) -> Result<Value<'a>, E>) -> Result<Self, E> {
        let arena = Box::<Arena>::default();
        // SAFETY: `build` works for any lifetime, so the value borrows only what is static or on the heap and owned by
        // the arena. That is never reset, and `get` lends the value for no longer than the arena lives.
        let value = unsafe { std::mem::transmute::<Value<'_>, Value<'static>>(build(&arena)?) };
        Ok(Frozen { value, _arena: arena })
    }

    pub fn get(&self) -> Value<'_> {
        self.value
    }
}
