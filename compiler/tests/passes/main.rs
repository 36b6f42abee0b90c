//! Tests of single passes: each `.ir` or `.ll` file here goes in, and its `.expected` must come out.
//!
//! ```sh
//! cargo test --release --test passes                    # all of them
//! UPDATE_EXPECT=1 cargo test --release --test passes    # rewrites the `.expected` files
//! ```
//!
//! Comments at the top of a file say what to do with it:
//!
//! | Comment | Meaning |
//! |---|---|
//! | `; run: A B` | the passes, then perhaps an analysis; several such lines each start anew |
//! | `; packet: 8 2 1` | width, strips and rows; 8 1 1 by default |
//! | `; cpu: znver4` | LLVM's name; `znver3` by default |
//! | `; group: 16 4 1` | the size of each group, if the kernel observes it |
//! | `; arguments: global image 4` | buffers, images, and the sizes of values |
//! | `; launch: disjoint exceeds-caches` | what holds beside small ids and small objects |
//! | `; launch: unzeroed` | private memory is not cleared, as it otherwise is here |

use std::fs;
use std::path::{Path, PathBuf};

use ferrocl_abi::cpus::Architecture;
use ferrocl_abi::protocol::{CodeSettings, GenerateRequest, Tier};
use ferrocl_abi::signature::{Argument, ArgumentKind, ImageAccess, ImageKind, KernelSignature};
use ferrocl_abi::specialization::{GroupShape, Specialization};
use ferrocl_compiler::pipeline::isolated::{self, Input};

fn files() -> Vec<PathBuf> {
    let folders = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes")).unwrap();
    let entries = folders.filter_map(|folder| fs::read_dir(folder.unwrap().path()).ok()).flatten();
    let is_input = |path: &PathBuf| path.extension().is_some_and(|end| end == "ir" || end == "ll");
    entries.map(|entry| entry.unwrap().path()).filter(is_input).collect()
}

/// The words of each comment that starts with `key`.
fn settings<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = Vec<&'a str>> {
    let rests = text
        .lines()
        .filter_map(move |line| line.strip_prefix("; ")?.strip_prefix(key)?.strip_prefix(':'));
    rests.map(|rest| rest.split_whitespace().collect())
}

fn triple(text: &str, key: &str) -> Option<[u32; 3]> {
    let words = settings(text, key).next()?;
    Some([0, 1, 2].map(|index| words[index].parse().unwrap()))
}

fn request(text: &str) -> GenerateRequest {
    let words = |key| settings(text, key).next().unwrap_or_default();
    let mut kernel = KernelSignature { name: "k".into(), ..Default::default() };
    for word in words("arguments") {
        let (kind, size) = match word {
            "global" => (ArgumentKind::Global, 8),
            "image" => (ArgumentKind::Image(ImageKind::Image2d, ImageAccess::ReadOnly), 8),
            size => (ArgumentKind::Value, size.parse().unwrap()),
        };
        let (name, type_name, is_const, is_restrict, is_volatile) = Default::default();
        let offset = kernel.argument_bytes;
        kernel.arguments.push(Argument {
            kind,
            offset,
            size,
            name,
            type_name,
            is_const,
            is_restrict,
            is_volatile,
        });
        kernel.argument_bytes += size;
    }
    let group = triple(text, "group");
    kernel.observes_groups = group.is_some();
    let specialization = Specialization {
        groups: group.map(GroupShape::Exact).unwrap_or_default(),
        small_ids: true,
        zero_offset: true,
        small_objects: true,
        disjoint: words("launch").contains(&"disjoint"),
        exceeds_caches: words("launch").contains(&"exceeds-caches"),
        ..Default::default()
    };
    let mut settings = CodeSettings::new(Tier::Optimized, specialization);
    settings.zeroes_private = !words("launch").contains(&"unzeroed");
    settings.passes.verify = true;
    let target =
        Architecture::X86_64.named_target(words("cpu").first().unwrap_or(&"znver3")).unwrap();
    GenerateRequest { ir: Default::default(), kernel, target, settings, listings: false }
}

fn run(text: &str, is_llvm: bool, steps: &[&str]) -> String {
    let input = if is_llvm { Input::Llvm(text) } else { Input::Own(text) };
    let packet = triple(text, "packet").unwrap_or([8, 1, 1]);
    isolated::run(input, steps, &request(text), packet)
        .unwrap_or_else(|fault| format!("error: {fault}\n"))
}

#[test]
fn each_file_gives_its_expected_text() {
    let fails = |path: &PathBuf| {
        let (text, is_llvm) =
            (fs::read_to_string(path).unwrap(), path.extension().unwrap() == "ll");
        let results: Vec<String> =
            settings(&text, "run").map(|steps| run(&text, is_llvm, &steps)).collect();
        let expected = expect_test::expect_file![path.with_extension("expected")];
        results.is_empty()
            || std::panic::catch_unwind(|| expected.assert_eq(&results.join("\n"))).is_err()
    };
    assert_eq!(files().into_iter().filter(fails).collect::<Vec<_>>(), [""; 0].map(PathBuf::from));
}

#[test]
fn printed_text_reads_back() {
    let mut count = 0;
    for path in files().iter().filter(|path| path.extension().unwrap() == "ir") {
        let printed = run(&fs::read_to_string(path).unwrap(), false, &[]);
        if !printed.starts_with("error: ") {
            assert_eq!(run(&printed, false, &[]), printed, "{path:?}");
            count += 1;
        }
    }
    assert!(count > 20);
}

#[test]
fn each_pass_and_analysis_has_a_file() {
    let texts: Vec<String> = files().iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    let tested: Vec<&str> = texts.iter().flat_map(|text| settings(text, "run")).flatten().collect();
    // These need a whole program with its debug information, as tests/python/test_debugger.py has.
    let elsewhere = ["describe-entry", "inline-for-debugger", "watch-variables"];
    let mut missing = isolated::names();
    missing.retain(|name| !tested.contains(name) && !elsewhere.contains(name));
    assert_eq!(missing, [""; 0]);
}
