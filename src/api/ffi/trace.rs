//! Describes calls and commands for `ferrocl trace`.

use std::any::Any;
use std::cell::Cell;
use std::ffi::{c_char, c_void};

use tracing::Span;
use tracing::field::Empty;

use super::codes;
use super::shim::{Argument, Arguments};
use crate::api::entry::prelude::*;
use crate::devices::image_format::Format;
use crate::runtime::command::Traced;
use crate::runtime::objects::semaphore::Semaphore;
use crate::runtime::{Kernel, Work};

/// Longer lists are cut short.
const MOST_LISTED: usize = 16;

thread_local!(static CALL: Cell<&'static str> = const { Cell::new("") });

#[cold]
pub fn begin(name: &'static str, arguments: Arguments) -> Span {
    // The loader makes a few hundred of these for itself.
    if name.starts_with("clIcd") {
        return Span::none();
    }
    CALL.set(name);
    let described: Vec<_> = arguments
        .iter()
        .map(|&(name, value)| format!("{name}={}", describe(name, value, arguments)))
        .collect();
    let arguments = described.join(", ");
    tracing::info_span!("call", name, arguments, result = Empty, reason = Empty)
}

#[cold]
pub fn end(span: Option<Span>, arguments: Arguments, pointer: *mut c_void, error: Option<&Error>) {
    let Some(span) = span else { return };
    let event = find::<Out<Handle<Event>>>(arguments, "event");
    let point = find::<Out<cl_sync_point_khr>>(arguments, "sync_point");
    let result = match error {
        Some(error) => {
            span.record("reason", &*error.sentence);
            codes::error_name(error.code).map_or_else(|| error.code.to_string(), Into::into)
        }
        None => {
            let made = (!pointer.is_null()).then(|| format!(", {pointer:p}"));
            // SAFETY: a call that succeeds has written its event.
            let event = event.and_then(|it| unsafe { it.written() }.read());
            let event = event.map(|it| format!(", event {it:?}"));
            // SAFETY: and its synchronization point.
            let point = point.and_then(|it| unsafe { it.written() }.read());
            let point = point.map(|it| format!(", sync point {it}"));
            ["CL_SUCCESS".into()].into_iter().chain(made).chain(event).chain(point).collect()
        }
    };
    span.record("result", result);
}

/// Returns the name of the entry point that this thread is in, while tracing.
pub fn current_call() -> &'static str {
    CALL.get()
}

/// Gives a command's work a span, named after the call that enqueues it.
#[cold]
pub fn follow(work: &mut Work, queue: &Ref<Queue>) {
    if !matches!(work, Work::Nothing) {
        let (call, queue) = (CALL.get(), Handle::of(queue).address());
        *work = Work::Traced(Box::new(Traced { call, queue, work: std::mem::take(work) }));
    }
}

fn find<T: Any + Copy>(arguments: Arguments, name: &str) -> Option<T> {
    let value: &dyn Any = arguments.iter().find(|it| it.0 == name)?.1;
    value.downcast_ref().copied()
}

fn describe(name: &str, value: &dyn Argument, all: Arguments) -> String {
    let plain = format!("{value:?}");
    match contents(name, all) {
        Some(contents) => contents,
        None if plain == "None" => "NULL".into(),
        None => plain,
    }
}

/// Returns what is more telling than an argument's number or address. Only such memory is read as the
/// call obliges the application to provide.
fn contents(name: &str, all: Arguments) -> Option<String> {
    let count = |name| Some(find::<cl_uint>(all, name)? as usize);
    let kernel = || find::<Handle<Kernel>>(all, "kernel")?.try_get();
    let argument = || kernel()?.signature().arguments.get(count("arg_index")?).cloned();
    if let Some(text) = find::<In<c_char>>(all, name) {
        return Some(format!("{:?}", text.string()?.to_string_lossy()));
    }
    if let Some(triple) = find::<In<[usize; 3]>>(all, name) {
        return Some(format!("{:?}", triple.read()?));
    }
    if let Some(events) = find::<InSlice<Handle<Event>>>(all, name) {
        return list(events);
    }
    if let Some(devices) = find::<InSlice<Handle<Device>>>(all, name) {
        return list(devices);
    }
    if let Some(queues) = find::<InSlice<Handle<Queue>>>(all, name) {
        return list(queues);
    }
    if let Some(semaphores) = find::<InSlice<Handle<Semaphore>>>(all, name) {
        return list(semaphores);
    }
    if let Some(format) = find::<In<Format>>(all, name) {
        return format.read().map(|it| format!("{{{:#x}, {:#x}}}", it.order, it.data_type));
    }
    Some(match name {
        "global_work_offset" | "global_work_size" | "local_work_size" => {
            list(find::<InSlice<usize>>(all, name).filter(|sizes| sizes.count() <= 3)?)?
        }
        "sync_point_wait_list" => list(find::<InSlice<cl_sync_point_khr>>(all, name)?)?,
        "kernel" => format!("{:?} {:?}", Handle::of(&*kernel()?), kernel()?.signature().name),
        "arg_index" => format!("{} {:?}", count(name)?, argument()?.name),
        "arg_value" => {
            let argument = argument()?;
            let value = find::<InSlice<u8>>(all, name)?;
            number(
                &argument.type_name,
                value.get().filter(|it| it.len() == argument.size as usize)?,
            )?
        }
        "param_name" => {
            let code = find(all, name)?;
            codes::query_name(code).map_or_else(|| format!("{code:#x}"), Into::into)
        }
        "flags" | "map_flags" | "properties" | "device_type" => {
            format!("{:#x}", find::<u64>(all, name)?)
        }
        _ => return None,
    })
}

fn list<T: std::fmt::Debug>(items: InSlice<T>) -> Option<String> {
    let items = items.get()?;
    let shown = format!("{:?}", &items[..items.len().min(MOST_LISTED)]);
    Some(if items.len() > MOST_LISTED { shown.replace(']', ", ...]") } else { shown })
}

/// Returns the value of a scalar, or of a handle.
fn number(type_name: &str, bytes: &[u8]) -> Option<String> {
    let spare = 64u32.checked_sub(8 * u32::try_from(bytes.len()).ok()?).filter(|&it| it < 64)?;
    let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    Some(match type_name {
        "float" => format!("&{:?}", f32::from_bits(bits as u32)),
        "double" => format!("&{:?}", f64::from_bits(bits)),
        "char" | "short" | "int" | "long" => format!("&{}", (bits << spare) as i64 >> spare),
        "uchar" | "ushort" | "uint" | "ulong" => format!("&{bits}"),
        _ => format!("&{bits:#x}"),
    })
}
