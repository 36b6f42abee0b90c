//! Emits the code that fills in a work-item's [`Message`] and hands it to the driver.

use std::mem::offset_of;

use cranelift_codegen::entity::PrimaryMap;
use ferrocl_abi::check::{Action, Bounds, Message, Site, Topic};
use ferrocl_abi::frame::Service;
use rustc_hash::FxHashMap;

use super::Reach;
use super::objects::Object;
use crate::ir::*;

const PRIVATE: Access = Access::plain(Space::Owned);
const BOUNDS: [usize; 3] = {
    let first = offset_of!(Message, bounds);
    [
        first + offset_of!(Bounds, start),
        first + offset_of!(Bounds, size),
        first + offset_of!(Bounds, name),
    ]
};

pub struct Messenger<'a> {
    message: Value,
    data: &'a mut PrimaryMap<Data, DataObject>,
    lines: &'a PrimaryMap<Location, SourceLine>,
    texts: FxHashMap<String, Data>,
    sites: FxHashMap<(Location, Action), Data>,
}

impl<'a> Messenger<'a> {
    /// Has each work-item begin by putting its ids in its message.
    pub fn new(
        kernel: &mut Function,
        data: &'a mut PrimaryMap<Data, DataObject>,
        lines: &'a PrimaryMap<Location, SourceLine>,
    ) -> Self {
        let (bytes, align) = (size_of::<Message>() as u64, align_of::<Message>() as u64);
        let storage = kernel.storage.push(StorageData { bytes, align, kind: StorageKind::Private });
        let builder = &mut Builder::new(kernel, ENTRY);
        let message = builder.push(Op::Storage(storage), &[], Type::Ptr);
        let messenger =
            Self { message, data, lines, texts: FxHashMap::default(), sites: FxHashMap::default() };
        for axis in 0..3 {
            let id = builder.query(Query::GlobalId(axis), I64);
            messenger.set(builder, offset_of!(Message, global_id) + axis * size_of::<u64>(), id);
        }
        let linear = builder.query(Query::LinearId, I32);
        let linear = builder.cast(Cast::ZExt, linear, I64);
        messenger.set(builder, offset_of!(Message, linear_id), linear);
        messenger
    }

    /// The address of a C string.
    pub fn text(&mut self, builder: &mut Builder, text: &str) -> Value {
        builder.push(Op::Data(self.string(text)), &[], Type::Ptr)
    }

    pub fn tell_arrival(&mut self, builder: &mut Builder) {
        // Two barriers on one line are still two.
        let site = self.new_site(builder.location, Action::Barrier);
        self.set_site(builder, site);
        self.send(builder, Topic::Arrival);
    }

    pub fn tell_iteration(&mut self, builder: &mut Builder) {
        let site = self.new_site(builder.location, Action::Loop);
        self.set_site(builder, site);
        self.send(builder, Topic::Iteration);
    }

    pub(super) fn tell_access(&mut self, builder: &mut Builder, topic: Topic, reach: Reach) {
        let key = (builder.location, reach.action);
        let site = self.sites.get(&key).copied().unwrap_or_else(|| self.new_site(key.0, key.1));
        self.sites.insert(key, site);
        self.set_site(builder, site);
        self.set(builder, offset_of!(Message, address), reach.address);
        self.set(builder, offset_of!(Message, bytes), reach.bytes);
        self.set_bounds(builder, reach.object);
        self.send(builder, topic);
    }

    /// Sets the message's `value`. A copy or a fill has none.
    pub fn set_value(&self, builder: &mut Builder, value: Option<Value>) {
        let value = value.unwrap_or_else(|| builder.constant(I64, 0));
        let bits = builder.as_integer(value);
        let bits = builder.resize(Cast::ZExt, bits, I64);
        self.set(builder, offset_of!(Message, value), bits);
    }

    pub fn tell_stored_pointer(
        &self,
        builder: &mut Builder,
        address: Value,
        pointer: Value,
        object: Object,
    ) {
        self.set(builder, offset_of!(Message, address), address);
        self.set_value(builder, Some(pointer));
        self.set_bounds(builder, object);
        self.send(builder, Topic::PointerStored);
    }

    pub fn ask_loaded_pointer(
        &self,
        builder: &mut Builder,
        address: Value,
        pointer: Value,
    ) -> Object {
        self.set(builder, offset_of!(Message, address), address);
        self.set_value(builder, Some(pointer));
        self.send(builder, Topic::PointerLoaded);
        Object::of_parts([0, 1, 2].map(|part| {
            let field = builder.offset_by(self.message, BOUNDS[part] as u64);
            builder.load(PRIVATE, field, Object::TYPES[part])
        }))
    }

    fn send(&self, builder: &mut Builder, topic: Topic) {
        let topic = builder.constant(I64, topic as u64);
        self.set(builder, offset_of!(Message, topic), topic);
        let [function, host] =
            [Query::HostFunction, Query::Host].map(|it| builder.query(it, Type::Ptr));
        let service = builder.constant(I32, Service::Check as u64);
        builder.push(Op::HostCall, &[function, host, service, self.message], I64);
    }

    fn set(&self, builder: &mut Builder, field: usize, value: Value) {
        let address = builder.offset_by(self.message, field as u64);
        builder.store(PRIVATE, address, value);
    }

    fn set_site(&self, builder: &mut Builder, site: Data) {
        let site = builder.push(Op::Data(site), &[], Type::Ptr);
        self.set(builder, offset_of!(Message, site), site);
    }

    fn set_bounds(&self, builder: &mut Builder, object: Object) {
        for (field, part) in BOUNDS.into_iter().zip(object.parts()) {
            self.set(builder, field, part);
        }
    }

    fn new_site(&mut self, location: Location, action: Action) -> Data {
        let SourceLine { file, line } = &self.lines[location];
        let mut bytes = vec![0; size_of::<Site>()];
        for (field, number) in
            [(offset_of!(Site, line), *line), (offset_of!(Site, action), action as u32)]
        {
            bytes[field..][..size_of::<u32>()].copy_from_slice(&number.to_le_bytes());
        }
        let pointers =
            vec![Relocation { at: offset_of!(Site, file), to: self.string(file), offset: 0 }];
        self.data.push(DataObject { bytes, align: align_of::<Site>() as u64, pointers })
    }

    fn string(&mut self, text: &str) -> Data {
        *self.texts.entry(text.into()).or_insert_with(|| {
            let bytes = text.bytes().chain([0]).collect();
            self.data.push(DataObject { bytes, align: 1, pointers: Vec::new() })
        })
    }
}
