//! Writes a captured launch as a C program.
//!
//! The application's text goes only into string literals and files of its own. The Makefile and
//! the helpers are the same for every launch.

use std::path::Path;
use std::{fs, io};

use ferrocl::tools::capture::manifest::{
    Argument, Image, ImageKind, Language, MemoryKind, Object, Value,
};

use super::compare::{self, Element};
use super::sources::WrittenUnit;
use super::{Captured, codes};

const FIXED_FILES: [(&str, &str); 4] = [
    ("Makefile", include_str!("template/Makefile")),
    ("opencl.h", include_str!("template/opencl.h")),
    ("host.h", include_str!("template/host.h")),
    ("host.c", include_str!("template/host.c")),
];
const BYTES_PER_LINE: usize = 12;

/// `untyped` is the type of the memory that has no known one.
pub fn write(captured: &Captured, untyped: Option<Element>, folder: &Path) -> io::Result<()> {
    let units = captured.write_sources(folder, Path::new(""))?;
    fs::create_dir(folder.join("data"))?;
    for (index, memory) in captured.memory.iter().enumerate() {
        fs::write(folder.join(before_file(index)), &memory.before)?;
        if let Some(after) = memory.after.as_ref().filter(|&after| *after != memory.before) {
            fs::write(folder.join(after_file(index)), after)?;
        }
    }
    let manifest = &captured.manifest;
    let memory = (0..manifest.memory.len()).map(|index| allocation(captured, index));
    let objects =
        manifest.objects.iter().enumerate().filter_map(|(index, it)| view(captured, index, it));
    let arguments =
        manifest.arguments.iter().enumerate().map(|(index, it)| argument(captured, index, it));
    let paragraphs: [Vec<String>; 5] = [
        program(captured, &units),
        memory.chain(objects).collect(),
        arguments.collect(),
        launch(captured),
        checks(captured, untyped),
    ];
    let indent = |lines: &Vec<String>| lines.iter().map(|line| format!("    {line}\n")).collect();
    let body: Vec<String> = paragraphs.iter().filter(|it| !it.is_empty()).map(indent).collect();
    let main = format!(
        "/* One kernel launch, exported by ferrocl. `make run` builds it, runs it and checks the result. */\n\
         #include \"host.h\"\n\nint main(void) {{\n{}}}\n",
        body.join("\n")
    );
    fs::write(folder.join("main.c"), main)?;
    FIXED_FILES.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))
}

fn before_file(memory: usize) -> String {
    format!("data/memory-{memory}.before")
}

fn after_file(memory: usize) -> String {
    format!("data/memory-{memory}.after")
}

fn program(captured: &Captured, units: &[WrittenUnit]) -> Vec<String> {
    let link_options = &captured.manifest.program.link_options;
    let mut lines = vec!["open_device();".to_owned()];
    let mut names = Vec::new();
    for (index, WrittenUnit { unit, file, options }) in units.iter().enumerate() {
        let name = if link_options.is_some() { format!("unit{index}") } else { "program".into() };
        let language = match unit.language {
            Language::OpenclC => "source",
            Language::Spirv => "spirv",
            Language::Binary => "binary",
        };
        lines.push(format!("cl_program {name} = load_{language}({});", string(file)));
        lines.extend(
            unit.constants
                .iter()
                .map(|it| format!("specialize({name}, {}, {});", it.id, array(&it.bytes))),
        );
        match (link_options, unit.language) {
            (None, _) => lines.push(format!("build({name}, {});", string(options))),
            (Some(_), Language::Binary) => {}
            (Some(_), _) => lines.push(format!("compile({name}, {});", string(options))),
        }
        names.push(name);
    }
    if let Some(options) = link_options {
        let (count, names) = (names.len(), names.join(", "));
        lines.push(format!(
            "cl_program program = link_units((cl_program[]){{{names}}}, {count}, {});",
            string(options)
        ));
    }
    lines.push(format!(
        "cl_kernel kernel = find_kernel(program, {});",
        string(&captured.manifest.kernel)
    ));
    lines
}

fn allocation(captured: &Captured, index: usize) -> String {
    let file = string(&before_file(index));
    let call = match (captured.manifest.memory[index].kind, captured.first_image(index)) {
        (MemoryKind::Image, Some(first)) => format!("load_image({file}, {})", image(&first)),
        (MemoryKind::Shared, _) => format!("load_shared({file})"),
        _ => format!("load_buffer({file})"),
    };
    format!("struct memory memory{index} = {call};")
}

/// Returns the C that creates an object, or none if it needs no handle of its own.
fn view(captured: &Captured, index: usize, object: &Object) -> Option<String> {
    let Object { memory, offset, size, .. } = *object;
    let whole = format!("memory{memory}.object");
    let parent = match captured.manifest.memory[memory].kind {
        MemoryKind::Shared => return None,
        MemoryKind::Image if object.image == captured.first_image(memory) => return None,
        MemoryKind::Buffer if !captured.is_whole(object) => {
            format!("sub_buffer({whole}, {offset}, {size})")
        }
        MemoryKind::Buffer if object.image.is_none() => return None,
        MemoryKind::Image | MemoryKind::Buffer => whole,
    };
    let call =
        object.image.map_or(parent.clone(), |it| format!("image_view({parent}, {})", image(&it)));
    Some(format!("cl_mem view{index} = {call};"))
}

fn image(image: &Image) -> String {
    let Image { channel_order, channel_type, extent, row_pitch, slice_pitch, .. } = image;
    let (kind, extent) = (codes::image_type(image.kind).1, list(extent));
    let slices = match image.kind {
        ImageKind::Lines | ImageKind::Planes | ImageKind::Volume => {
            format!(", .slice_pitch = {slice_pitch}")
        }
        _ => String::new(),
    };
    format!(
        "(struct image){{\n        .type = {kind}, .format = {{{channel_order:#x}, {channel_type:#x}}},\n        \
         .extent = {{{extent}}}, .row_pitch = {row_pitch}{slices}}}"
    )
}

fn argument(captured: &Captured, index: usize, argument: &Argument) -> String {
    let (kind, value) = match &argument.value {
        Value::Value { bytes } => {
            ("value", scalar(&argument.type_name, bytes).unwrap_or_else(|| array(bytes)))
        }
        Value::Null => ("memory", "NULL".into()),
        Value::Local { size } => ("local", size.to_string()),
        Value::Sampler { normalized, addressing, filter } => (
            "sampler",
            format!(
                "{normalized}, {}, {}",
                codes::addressing(*addressing).1,
                codes::filter(*filter).1
            ),
        ),
        Value::Object { object: number } => {
            let object @ Object { memory, offset, .. } = &captured.manifest.objects[*number];
            match (captured.manifest.memory[*memory].kind, view(captured, *number, object)) {
                (MemoryKind::Shared, _) => ("shared", format!("memory{memory}.shared + {offset}")),
                (_, Some(_)) => ("memory", format!("view{number}")),
                (_, None) => ("memory", format!("memory{memory}.object")),
            }
        }
    };
    format!("set_{kind}(kernel, {index}, {}, {value});", string(&argument.name))
}

/// Returns a value as a literal of C, or none where that would not give these very bytes.
fn scalar(type_name: &str, bytes: &[u8]) -> Option<String> {
    let element = Element::named(type_name).filter(|it| it.bytes() == bytes.len())?;
    let (literal, bits) = (element.show(bytes), 8 * bytes.len());
    let (ty, suffix) = match element {
        Element::Half => return None,
        _ if element.real(bytes).is_some_and(|real| !real.is_finite()) => return None,
        Element::Long if literal == i64::MIN.to_string() => return None,
        Element::Float => ("float".into(), "f"),
        Element::Double => ("double".into(), ""),
        Element::Char | Element::Short | Element::Int | Element::Long => {
            (format!("int{bits}_t"), "")
        }
        _ => (format!("uint{bits}_t"), "u"),
    };
    Some(format!("&({ty}){{{literal}{suffix}}}, sizeof({ty})"))
}

fn launch(captured: &Captured) -> Vec<String> {
    let range = &captured.manifest.range;
    let declare = |name, sizes: &[usize]| format!("const size_t {name}[] = {{{}}};", list(sizes));
    let mut lines = vec![declare("offset", &range.offset), declare("global", &range.global)];
    lines.extend(range.local.iter().map(|local| declare("local", local)));
    let local = if range.local.is_some() { "local" } else { "NULL" };
    lines.push(format!("launch(kernel, {}, offset, global, {local});", range.global.len()));
    lines
}

fn checks(captured: &Captured, untyped: Option<Element>) -> Vec<String> {
    let check = |(index, memory): (usize, &super::MemoryFiles)| {
        let file = if *memory.after.as_ref()? == memory.before {
            before_file(index)
        } else {
            after_file(index)
        };
        let element = Element::of(&captured.manifest, index).or(untyped);
        let kind = match element {
            Some(Element::Half | Element::Float | Element::Double) => "REALS",
            Some(Element::Char | Element::Short | Element::Int | Element::Long) => "SIGNED",
            Some(_) => "UNSIGNED",
            None => "UNTYPED",
        };
        let element = format!("{kind}, {}", element.map_or(1, Element::bytes));
        let names: Vec<_> =
            compare::users(&captured.manifest, index).map(|it| &*it.1.name).collect();
        Some(format!(
            "compare(memory{index}, {}, {element}, {});",
            string(&names.join(", ")),
            string(&file)
        ))
    };
    match captured.memory.iter().enumerate().map(check).collect::<Option<Vec<_>>>() {
        Some(checks) => [checks, vec!["return verdict();".into()]].concat(),
        None => vec!["return no_recording();".into()],
    }
}

fn list(sizes: &[usize]) -> String {
    sizes.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")
}

/// An array and its size, as two arguments.
fn array(bytes: &[u8]) -> String {
    let line = |bytes: &[u8]| {
        bytes.iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(", ")
    };
    let lines: Vec<_> = bytes.chunks(BYTES_PER_LINE).map(line).collect();
    let elements = if bytes.is_empty() { "0".into() } else { lines.join(",\n        ") };
    format!("(uint8_t[]){{{elements}}}, {}", bytes.len())
}

/// Question marks are escaped for fear of trigraphs. Three octal digits cannot run on.
fn string(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}
