//! Emits the code that fills in a work-item's [`Message`] and hands it to the driver.

use std::mem::offset_of;

use cranelift_codegen::entity::PrimaryMap;
use ferrocl_abi::check::{Action, Bounds, Message, Site, Topic};
use ferrocl_abi::frame::Service;
use rustc_hash::FxHashMap;

use super::objects::Object;
use super::{OWNED, Reach, ledger};
use crate::ir::*;

const BOUNDS: [usize; 4] = {
    let first = offset_of!(Message, bounds);
    [
        first + offset_of!(Bounds, start),
        first + offset_of!(Bounds, size),
        first + offset_of!(Bounds, name),
        first + offset_of!(Bounds, watch),
    ]
};

pub struct Messenger<'a> {
    message: Value,
    data: &'a mut PrimaryMap<Data, DataObject>,
    lines: &'a PrimaryMap<Location, SourceLine>,
    constants: FxHashMap<Vec<u8>, Data>,
    sites: FxHashMap<(Location, Action, bool), Data>,
    site_count: u32,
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
        let messenger = Self {
            message,
            data,
            lines,
            constants: FxHashMap::default(),
            sites: FxHashMap::default(),
            site_count: 0,
        };
        for axis in 0..3 {
            let id = builder.query(Query::GlobalId(axis), I64);
            messenger.set(builder, offset_of!(Message, global_id) + axis * size_of::<u64>(), id);
        }
        let linear = ledger::linear_id(builder);
        messenger.set(builder, offset_of!(Message, linear_id), linear);
        messenger.clear_fences(builder);
        messenger
    }

    /// The address of a C string.
    pub fn text(&mut self, builder: &mut Builder, text: &str) -> Value {
        self.constant_data(builder, &c_string(text))
    }

    pub fn constant_data(&mut self, builder: &mut Builder, bytes: &[u8]) -> Value {
        builder.push(Op::Data(self.constant(bytes)), &[], Type::Ptr)
    }

    /// The address of the site at the builder's location, as an integer.
    pub fn site(&mut self, builder: &mut Builder, action: Action, is_volatile: bool) -> Value {
        let key = (builder.location, action, is_volatile);
        let site =
            self.sites.get(&key).copied().unwrap_or_else(|| self.new_site(key.0, key.1, key.2));
        self.sites.insert(key, site);
        let site = builder.push(Op::Data(site), &[], Type::Ptr);
        builder.as_integer(site)
    }

    pub fn add_fences(&self, builder: &mut Builder, flags: Value) {
        let field = builder.offset_by(self.message, offset_of!(Message, fences) as u64);
        let earlier = builder.load(OWNED, field, I64);
        let all = builder.binary(Binary::Or, earlier, flags);
        builder.store(OWNED, field, all);
    }

    fn clear_fences(&self, builder: &mut Builder) {
        let none = builder.constant(I64, 0);
        self.set(builder, offset_of!(Message, fences), none);
    }

    pub fn arrive(&mut self, builder: &mut Builder) {
        let site = self.own_site(builder, Action::Barrier);
        let field = builder.offset_by(self.message, offset_of!(Message, fences) as u64);
        let fences = builder.load(OWNED, field, I64);
        ledger::arrive(builder, site, fences);
        self.clear_fences(builder);
    }

    pub fn tell_departure(&self, builder: &mut Builder) {
        self.send(builder, Topic::Departure);
    }

    pub fn tell_iteration(&mut self, builder: &mut Builder) {
        let site = self.own_site(builder, Action::Loop);
        self.set(builder, offset_of!(Message, site), site);
        self.send(builder, Topic::Iteration);
    }

    /// Returns the driver's answer.
    pub(super) fn tell_access(
        &mut self,
        builder: &mut Builder,
        topic: Topic,
        reach: Reach,
    ) -> Value {
        let site = self.site(builder, reach.action, reach.is_volatile);
        self.set(builder, offset_of!(Message, site), site);
        self.set(builder, offset_of!(Message, address), reach.address);
        self.set(builder, offset_of!(Message, bytes), reach.bytes);
        self.set_bounds(builder, reach.object);
        self.send(builder, topic)
    }

    pub fn tell_unwritten(&mut self, builder: &mut Builder, action: Action, origin: Value) {
        let site = self.site(builder, action, false);
        self.set(builder, offset_of!(Message, site), site);
        self.set_origin(builder, origin);
        self.send(builder, Topic::Unwritten);
    }

    pub fn set_origin(&self, builder: &mut Builder, origin: Value) {
        self.set(builder, offset_of!(Message, origin), origin);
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
        Object::of_parts(std::array::from_fn(|part| {
            let field = builder.offset_by(self.message, BOUNDS[part] as u64);
            builder.load(OWNED, field, Object::TYPES[part])
        }))
    }

    fn send(&self, builder: &mut Builder, topic: Topic) -> Value {
        let topic = builder.constant(I64, topic as u64);
        self.set(builder, offset_of!(Message, topic), topic);
        let service = builder.constant(I32, Service::Check as u64);
        builder.call_host(service, self.message)
    }

    fn set(&self, builder: &mut Builder, field: usize, value: Value) {
        let address = builder.offset_by(self.message, field as u64);
        builder.store(OWNED, address, value);
    }

    fn set_bounds(&self, builder: &mut Builder, object: Object) {
        for (field, part) in BOUNDS.into_iter().zip(object.parts()) {
            self.set(builder, field, part);
        }
    }

    /// The address of a site that is not shared: two barriers or loops on one line are still two.
    fn own_site(&mut self, builder: &mut Builder, action: Action) -> Value {
        let site = self.new_site(builder.location, action, false);
        builder.push(Op::Data(site), &[], Type::Ptr)
    }

    fn new_site(&mut self, location: Location, action: Action, is_volatile: bool) -> Data {
        let SourceLine { file, line } = &self.lines[location];
        let mut bytes = vec![0; size_of::<Site>()];
        let numbers = [
            (offset_of!(Site, line), *line),
            (offset_of!(Site, action), action as u32),
            (offset_of!(Site, number), self.site_count),
        ];
        for (field, number) in numbers {
            bytes[field..][..size_of::<u32>()].copy_from_slice(&number.to_le_bytes());
        }
        bytes[offset_of!(Site, is_volatile)] = is_volatile.into();
        self.site_count += 1;
        let to = self.constant(&c_string(file));
        let pointers = vec![Relocation { at: offset_of!(Site, file), to, offset: 0 }];
        self.data.push(DataObject { bytes, align: align_of::<Site>() as u64, pointers })
    }

    fn constant(&mut self, bytes: &[u8]) -> Data {
        *self.constants.entry(bytes.into()).or_insert_with(|| {
            self.data.push(DataObject { bytes: bytes.into(), align: 1, pointers: Vec::new() })
        })
    }
}

fn c_string(text: &str) -> Vec<u8> {
    text.bytes().chain([0]).collect()
}
