//! From a value to its tokens.

use core::any::TypeId;

use serde::ser::{self, Serialize, Serializer};

use super::context::Context;
use super::token::{Error, Group, MAX_DEPTH, Number, Sink, Token};

pub(crate) struct Emitter<'a> {
    sink: &'a mut dyn Sink,
    context: &'a Context<'a>,
    depth: u32,
}

type Done = Result<(), Error>;

impl<'a> Emitter<'a> {
    pub(super) fn new(sink: &'a mut dyn Sink, context: &'a Context<'a>) -> Self {
        Self { sink, context, depth: 0 }
    }

    #[inline]
    fn reborrow(&mut self) -> Emitter<'_> {
        Emitter { sink: self.sink, context: self.context, depth: self.depth }
    }

    #[inline]
    fn put(self, token: &Token<'_>) -> Done {
        self.sink.put(token);
        Ok(())
    }

    /// For a value of this type. serde shows the type of a value only where it is inside another.
    #[inline]
    pub(super) fn of_type(&mut self, type_id: TypeId) -> Emitter<'_> {
        if self.context.is_id(type_id) {
            self.sink.put(&Token::Id);
        }
        self.reborrow()
    }

    fn open(mut self, group: Group, variant: Option<(u32, &'static str)>) -> Opened<'a> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Error::too_deep());
        }
        if let Some((index, name)) = variant {
            self.sink.put(&Token::Variant(index, name, false));
            self.sink.put(&Token::Open(Group::Variant));
        }
        self.sink.put(&Token::Open(group));
        Ok(Compound { emitter: self, group, is_variant: variant.is_some() })
    }
}

/// A group that is open.
pub(crate) struct Compound<'a> {
    emitter: Emitter<'a>,
    group: Group,
    is_variant: bool,
}

type Opened<'a> = Result<Compound<'a>, Error>;

impl<'a> Compound<'a> {
    /// The compound that `tuple` is, if it is one.
    pub(super) fn from<T: ser::SerializeTuple>(tuple: &'a mut T) -> Option<Self> {
        #[allow(unsafe_code)]
        // SAFETY: It is a `Compound` whose lifetime outlives this borrow, and is only reborrowed.
        let this = (typeid::of::<T>() == typeid::of::<Self>())
            .then(|| unsafe { &mut *core::ptr::from_mut(tuple).cast::<Self>() })?;
        Some(Compound { emitter: this.emitter.reborrow(), group: this.group, is_variant: false })
    }

    pub(super) fn context(&self) -> &'a Context<'a> {
        self.emitter.context
    }

    /// For its next item.
    pub(super) fn item(&mut self) -> Emitter<'_> {
        self.emitter.sink.put(&Token::Item(self.group));
        self.emitter.reborrow()
    }

    #[inline]
    fn after<T: Serialize + ?Sized>(&mut self, token: &Token<'_>, value: &T) -> Done {
        self.emitter.sink.put(token);
        value.serialize(self.emitter.of_type(typeid::of::<T>()))
    }

    fn only<T: Serialize + ?Sized>(mut self, value: &T) -> Done {
        value.serialize(self.emitter.of_type(typeid::of::<T>()))?;
        self.close()
    }

    fn close(self) -> Done {
        self.emitter.sink.put(&Token::Close(self.group));
        if self.is_variant { self.emitter.put(&Token::Close(Group::Variant)) } else { Ok(()) }
    }
}

macro_rules! scalars {
    ($($method:ident($($value:ident: $type:ty),*) $token:expr;)*) => {$(
        #[inline]
        fn $method(self $(, $value: $type)*) -> Done {
            self.put(&$token)
        }
    )*};
}

macro_rules! groups {
    ($($method:ident($($type:ty),*) $group:ident $(, $index:ident $name:ident)?;)*) => {$(
        #[inline]
        fn $method(self, $(_: &'static str, $index: u32, $name: &'static str,)? $(_: $type),*) -> Opened<'a> {
            self.open(Group::$group, None $(.or(Some(($index, $name))))?)
        }
    )*};
}

impl<'a> Serializer for Emitter<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Compound<'a>;
    type SerializeTuple = Compound<'a>;
    type SerializeTupleStruct = Compound<'a>;
    type SerializeTupleVariant = Compound<'a>;
    type SerializeMap = Compound<'a>;
    type SerializeStruct = Compound<'a>;
    type SerializeStructVariant = Compound<'a>;

    scalars! {
        serialize_bool(value: bool) Token::Bool(value);
        serialize_i8(value: i8) Token::Number(Number::I8(value));
        serialize_i16(value: i16) Token::Number(Number::I16(value));
        serialize_i32(value: i32) Token::Number(Number::I32(value));
        serialize_i64(value: i64) Token::Number(Number::I64(value));
        serialize_i128(value: i128) Token::Number(Number::I128(value));
        serialize_u8(value: u8) Token::Number(Number::U8(value));
        serialize_u16(value: u16) Token::Number(Number::U16(value));
        serialize_u32(value: u32) Token::Number(Number::U32(value));
        serialize_u64(value: u64) Token::Number(Number::U64(value));
        serialize_u128(value: u128) Token::Number(Number::U128(value));
        serialize_f32(value: f32) Token::Number(Number::F32(value));
        serialize_f64(value: f64) Token::Number(Number::F64(value));
        serialize_char(value: char) Token::Char(value);
        serialize_str(value: &str) Token::Text(value);
        serialize_bytes(value: &[u8]) Token::Bytes(value);
        serialize_none() Token::None;
        serialize_unit() Token::Unit;
        serialize_unit_struct(_name: &'static str) Token::Unit;
        serialize_unit_variant(_enum: &'static str, index: u32, name: &'static str) Token::Variant(index, name, true);
    }

    groups! {
        serialize_seq(Option<usize>) List;
        serialize_tuple(usize) Tuple;
        serialize_tuple_struct(&'static str, usize) Tuple;
        serialize_tuple_variant(usize) Tuple, index name;
        serialize_map(Option<usize>) Map;
        serialize_struct(&'static str, usize) Struct;
        serialize_struct_variant(usize) Struct, index name;
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        self.open(Group::Some, None)?.only(value)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Done {
        self.open(Group::Newtype, None)?.only(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        index: u32,
        name: &'static str,
        value: &T,
    ) -> Done {
        self.open(Group::Newtype, Some((index, name)))?.only(value)
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Done {
        let mut list = self.open(kind_of_collection(core::any::type_name::<I>()), None)?;
        for item in items {
            list.after(&Token::Item(list.group), &item)?;
        }
        list.close()
    }
}

/// serde has no sets, so one shows only by the name of its type.
fn kind_of_collection(name: &str) -> Group {
    let name = name.split('<').next().unwrap_or_default();
    if name.ends_with("HashSet") || name.ends_with("BinaryHeap") { Group::Set } else { Group::List }
}

macro_rules! compounds {
    ($($trait:ident { $($method:ident($this:ident $(, $name:ident)?) $token:expr;)* })*) => {$(
        impl ser::$trait for Compound<'_> {
            type Ok = ();
            type Error = Error;

            $(#[inline]
            fn $method<T: Serialize + ?Sized>(&mut $this, $($name: &'static str,)? value: &T) -> Done {
                $this.after(&$token, value)
            })*

            #[inline]
            fn end(self) -> Done {
                self.close()
            }
        }
    )*};
}
compounds! {
    SerializeSeq { serialize_element(self) Token::Item(Group::List); }
    SerializeTuple { serialize_element(self) Token::Item(Group::Tuple); }
    SerializeTupleStruct { serialize_field(self) Token::Item(Group::Tuple); }
    SerializeTupleVariant { serialize_field(self) Token::Item(Group::Tuple); }
    SerializeStruct { serialize_field(self, name) Token::Field(name); }
    SerializeStructVariant { serialize_field(self, name) Token::Field(name); }
    SerializeMap { serialize_key(self) Token::Item(Group::Map); serialize_value(self) Token::Value; }
}
