//! The rules of a manifest. Past them, its indices and sizes can be trusted.

use std::path::{Component, Path};

use anyhow::{Context, Result, ensure};
use ferrocl::devices::image_format::Format;
use ferrocl::tools::capture::manifest::*;
use ferrocl_abi::options::BuildOptions;

pub fn manifest(manifest: &Manifest) -> Result<()> {
    let Manifest { program, range, objects, memory, .. } = manifest;
    ensure!(!manifest.kernel.contains('\0'), "the kernel's name has a NUL");
    let is_built =
        program.units.len() == 1 || (!program.units.is_empty() && program.link_options.is_some());
    ensure!(is_built, "a program is one unit, or several with `link_options`");
    BuildOptions::parse_for_link(program.link_options.as_deref().unwrap_or_default())?;
    program.units.iter().try_for_each(unit)?;

    let dimensions = range.global.len();
    let agree = [&range.offset].into_iter().chain(&range.local).all(|it| it.len() == dimensions);
    ensure!(
        (1..=3).contains(&dimensions) && agree,
        "the range needs lists of one length, from 1 to 3"
    );
    for (index, argument) in manifest.arguments.iter().enumerate() {
        if let Value::Object { object } = argument.value {
            ensure!(
                object < objects.len(),
                "argument {index} is object {object}, which is missing"
            );
        }
    }
    for (index, it) in objects.iter().enumerate() {
        object(it, memory).with_context(|| format!("object {index}"))?;
    }
    for (index, Memory { before, after, .. }) in memory.iter().enumerate() {
        [before].into_iter().chain(after).try_for_each(data)?;
        ensure!(objects.iter().any(|it| it.memory == index), "memory {index} has no object");
        ensure!(after.iter().all(|it| it.bytes == before.bytes), "memory {index} changes its size");
    }
    Ok(())
}

fn unit(unit: &Unit) -> Result<()> {
    let flags = BuildOptions::parse(&unit.options)?.flags;
    ensure!(!unit.options.contains('\0'), "the options have a NUL");
    ensure!(
        !flags.iter().any(|flag| flag.starts_with("-I")),
        "`-I` in the options points outside the capture"
    );
    for path in unit.headers.iter().map(|header| &header.path).chain(&unit.include_folders) {
        let stays = Path::new(path)
            .components()
            .all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
        ensure!(stays && !path.contains('\0'), "{path:?} points outside the capture");
    }
    unit.headers.iter().map(|header| &header.data).chain([&unit.data]).try_for_each(data)
}

fn data(Data { file, .. }: &Data) -> Result<()> {
    let is_plain = Path::new(file).file_name().is_some_and(|name| name == file.as_str());
    ensure!(is_plain, "{file:?} points outside the capture");
    Ok(())
}

fn object(object: &Object, memory: &[Memory]) -> Result<()> {
    let whole = memory.get(object.memory).context("its memory is missing")?;
    let end =
        object.offset.checked_add(object.size).filter(|&end| end as u64 <= whole.before.bytes);
    ensure!(object.size > 0 && end.is_some(), "it does not lie inside its memory");
    let Some(image) = &object.image else {
        ensure!(whole.kind != MemoryKind::Image, "it is no image, and its memory is");
        return Ok(());
    };
    ensure!(whole.kind != MemoryKind::Shared, "it is an image in shared memory");
    ensure!(
        image_bytes(image).is_some_and(|bytes| bytes <= object.size),
        "its image does not fit in it"
    );
    Ok(())
}

/// Returns an image's size, or none if its format is unknown or its extent and pitches disagree.
fn image_bytes(image: &Image) -> Option<usize> {
    let pixel =
        Format { order: image.channel_order, data_type: image.channel_type }.pixel_bytes()?;
    let (rows, slices) = match (image.kind, image.extent) {
        (ImageKind::Line | ImageKind::LineOfBuffer, [_, 1, 1]) => (1, None),
        (ImageKind::Plane, [_, rows, 1]) => (rows, None),
        (ImageKind::Lines, [_, layers, 1]) => (1, Some(layers)),
        (ImageKind::Planes | ImageKind::Volume, [_, rows, slices]) => (rows, Some(slices)),
        _ => return None,
    };
    let slice = image.row_pitch.checked_mul(rows)?;
    if image.extent.contains(&0) || image.extent[0].checked_mul(pixel)? > image.row_pitch {
        return None;
    }
    match slices {
        None => Some(slice),
        Some(slices) => {
            image.slice_pitch.checked_mul(slices).filter(|_| image.slice_pitch >= slice)
        }
    }
}
