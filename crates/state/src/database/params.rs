//! The values of a query's parameters, for either database.

use sqlx::query::Query;
use sqlx::{Database, Encode, SqlStr, Type};

#[derive(Clone, Copy)]
pub(crate) enum Param<'p> {
    Int(Option<i64>),
    Bool(Option<bool>),
    Text(Option<&'p str>),
    Bytes(Option<&'p [u8]>),
}

macro_rules! params {
    ($($value:expr),* $(,)?) => { &[$($crate::database::Param::from($value)),*] };
}
pub(crate) use params;

macro_rules! conversions {
    ($($type:ty => $variant:ident),*) => {$(
        impl<'p> From<$type> for Param<'p> {
            fn from(value: $type) -> Self {
                Some(value).into()
            }
        }

        impl<'p> From<Option<$type>> for Param<'p> {
            fn from(value: Option<$type>) -> Self {
                Param::$variant(value.map(|value| value as _))
            }
        }
    )*};
}

conversions!(i64 => Int, u32 => Int, bool => Bool, &'p str => Text, &'p String => Text);
conversions!(&'p [u8] => Bytes, &'p Vec<u8> => Bytes);

pub(super) fn bound<'p, D: Database>(sql: SqlStr, params: &[Param<'p>]) -> Query<'p, D, D::Arguments>
where
    Option<i64>: Encode<'p, D> + Type<D>,
    Option<bool>: Encode<'p, D> + Type<D>,
    Option<&'p str>: Encode<'p, D> + Type<D>,
    Option<&'p [u8]>: Encode<'p, D> + Type<D>,
{
    params.iter().fold(sqlx::query(sql), |query, param| match *param {
        Param::Int(value) => query.bind(value),
        Param::Bool(value) => query.bind(value),
        Param::Text(value) => query.bind(value),
        Param::Bytes(value) => query.bind(value),
    })
}
