//! The keys of objects, through QuickJS's own interface. Its wrapper counts a reference to the context for every key
//! and value that it touches, which took a fifth of a simple script's time.
#![allow(unsafe_code)]

use std::{ptr, slice};

use rquickjs::{Ctx, Error, Object, Result, Value as Js, qjs};

/// Valid as long as a [`Keys`] holds it.
pub(super) type Key = qjs::JSAtom;

pub(super) struct Keys<'js> {
    ctx: Ctx<'js>,
    atoms: Vec<Key>,
}

impl<'js> Keys<'js> {
    pub fn new(ctx: &Ctx<'js>) -> Self {
        Keys { ctx: ctx.clone(), atoms: Vec::new() }
    }

    pub fn named<'k>(ctx: &Ctx<'js>, names: impl Iterator<Item = &'k str>) -> Result<Self> {
        let mut keys = Keys::new(ctx);
        for name in names {
            let text = rquickjs::String::from_str(ctx.clone(), name)?;
            // SAFETY: the context and the text are alive, and the new atom is owned by `keys`.
            match unsafe { qjs::JS_ValueToAtom(keys.raw(), text.as_raw()) } {
                qjs::JS_ATOM_NULL => return Err(Error::Exception),
                atom => keys.atoms.push(atom),
            }
        }
        Ok(keys)
    }

    fn raw(&self) -> *mut qjs::JSContext {
        self.ctx.as_raw().as_ptr()
    }

    pub fn as_slice(&self) -> &[Key] {
        &self.atoms
    }

    /// Replaces these keys by what `Object.keys` gives.
    pub fn read(&mut self, object: &Object<'js>) -> Result<()> {
        self.clear();
        let (mut table, mut count) = (ptr::null_mut(), 0);
        let flags = (qjs::JS_GPN_STRING_MASK | qjs::JS_GPN_ENUM_ONLY) as _;
        // SAFETY: on success the table is not null and has `count` entries, whose atoms `self` takes over.
        unsafe {
            if qjs::JS_GetOwnPropertyNames(self.raw(), &mut table, &mut count, object.as_raw(), flags) < 0 {
                return Err(Error::Exception);
            }
            self.atoms.extend(slice::from_raw_parts(table, count as usize).iter().map(|entry| entry.atom));
            qjs::js_free(self.raw(), table.cast());
        }
        Ok(())
    }

    pub fn name(&self, place: usize) -> Result<String> {
        // SAFETY: the atom is alive, and the new value is owned by its wrapper.
        let text = unsafe { self.owned(qjs::JS_AtomToString(self.raw(), self.atoms[place]))? };
        text.get()
    }

    /// A plain object with the first keys, one for each value. They are defined rather than assigned, so that
    /// `__proto__` is a key like any other.
    pub fn object<'v>(&self, values: impl Iterator<Item = &'v Js<'js>>) -> Result<Js<'js>>
    where
        'js: 'v,
    {
        let (object, ctx) = (Object::new(self.ctx.clone())?.into_value(), self.raw());
        for (atom, value) in self.atoms.iter().zip(values) {
            // SAFETY: all are alive and of this context. The call consumes the new reference to the value.
            let status = unsafe {
                let value = qjs::JS_DupValue(ctx, value.as_raw());
                qjs::JS_DefinePropertyValue(ctx, object.as_raw(), *atom, value, qjs::JS_PROP_C_W_E as _)
            };
            if status < 0 {
                return Err(Error::Exception);
            }
        }
        Ok(object)
    }

    /// The value of one key, or `None` if it is the very text or small integer that is `known`.
    #[inline]
    pub fn get(&self, object: &Object<'js>, place: usize, known: Option<&Js<'js>>) -> Result<Option<Js<'js>>> {
        // SAFETY: all are alive and of this context. The new reference is freed, or owned by its wrapper. Only the
        // pointers of strings and the values of integers are read.
        unsafe {
            let value = qjs::JS_GetProperty(self.raw(), object.as_raw(), self.atoms[place]);
            let address =
                |value| (qjs::JS_VALUE_GET_TAG(value) == qjs::JS_TAG_STRING).then(|| qjs::JS_VALUE_GET_PTR(value));
            let int = |value| (qjs::JS_VALUE_GET_TAG(value) == qjs::JS_TAG_INT).then(|| qjs::JS_VALUE_GET_INT(value));
            let (own, known) = ((address(value), int(value)), known.map(Js::as_raw));
            if own != (None, None) && known.is_some_and(|known| (address(known), int(known)) == own) {
                qjs::JS_FreeValue(self.raw(), value);
                return Ok(None);
            }
            self.owned(value).map(Some)
        }
    }

    /// # Safety
    /// The value is of this context, and the caller gives up its reference to it.
    unsafe fn owned(&self, value: qjs::JSValue) -> Result<Js<'js>> {
        // SAFETY: as the caller promises.
        unsafe {
            if qjs::JS_IsException(value) { Err(Error::Exception) } else { Ok(Js::from_raw(self.ctx.clone(), value)) }
        }
    }

    fn clear(&mut self) {
        let ctx = self.raw();
        // SAFETY: each atom is owned, and is given up here.
        self.atoms.drain(..).for_each(|atom| unsafe { qjs::JS_FreeAtom(ctx, atom) });
    }
}

impl Drop for Keys<'_> {
    fn drop(&mut self) {
        self.clear();
    }
}
