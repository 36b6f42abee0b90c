use std::fs;
use std::os::unix::fs::PermissionsExt;

use ferrocl_test_support::{Rerun, Session, step};

use crate::{adding, assert_adds, build_and_run, own_cache, own_compilers};

/// One step that must compile, or one that must not.
fn take_step(step: &str, run: impl FnOnce(&Session)) {
    run(&Session::new());
    assert_eq!(!own_compilers().is_empty(), step == "miss");
}

#[test]
fn a_hit_starts_no_compiler_and_damage_is_mended() {
    if let Some(step) = step() {
        return take_step(&step, |cl| build_and_run(cl, 1));
    }
    let children = Rerun::new();
    children.run("miss", &[]);
    for extension in ["so", "entry"] {
        children.run("hit", &[]);
        let files = fs::read_dir(children.cache()).unwrap().map(|file| file.unwrap().path());
        for file in files.filter(|file| file.extension().is_some_and(|it| it == extension)) {
            let mut bytes = fs::read(&file).unwrap();
            *bytes.last_mut().unwrap() ^= 1;
            fs::write(file, bytes).unwrap();
        }
        children.run("miss", &[]);
    }
    children.run("miss", &[("FERROCL_CACHE_MIB", "0")]);
    children.run("miss", &[("FERROCL_TIER", "optimized")]);
    children.run("hit", &[]);
}

#[test]
fn an_edited_or_shadowed_header_is_a_miss() {
    if let Some(step) = step() {
        std::env::set_current_dir(own_cache()).unwrap();
        let source = format!("#include <value.h>\n{}", adding("VALUE"));
        let value = std::env::var("EXPECTED").unwrap().parse().unwrap();
        return take_step(&step, |cl| assert_adds(cl, &cl.build(&source, "-I near -I far"), value));
    }
    let children = Rerun::new();
    for (folder, value) in [("far", "1"), ("far", "2"), ("near", "3")] {
        let folder = children.cache().join(folder);
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("value.h"), format!("#define VALUE {value}")).unwrap();
        children.run("miss", &[("EXPECTED", value)]);
        children.run("hit", &[("EXPECTED", value)]);
    }
}

#[test]
fn a_folder_that_others_can_write_is_not_used() {
    if let Some(step) = step() {
        // Without a cache, each piece of code comes through the same descriptor number.
        return take_step(&step, |cl| {
            let programs: Vec<_> =
                (0..24).map(|value| (cl.build(&adding(value), ""), value)).collect();
            programs.iter().for_each(|(program, value)| assert_adds(cl, program, *value));
        });
    }
    let children = Rerun::new();
    children.run("miss", &[]);
    fs::set_permissions(children.cache(), PermissionsExt::from_mode(0o777)).unwrap();
    children.run("miss", &[]);
}

#[test]
fn processes_that_share_a_folder_compile_each_step_once() {
    const USED: &str = "started a compiler";
    if step().is_some() {
        build_and_run(&Session::new(), 1);
        let has_compiler = fs::read_dir("/proc/self/fd").unwrap().flatten().any(|descriptor| {
            fs::read_link(descriptor.path())
                .is_ok_and(|it| it.to_string_lossy().contains("compiler"))
        });
        if has_compiler {
            println!("{USED}");
        }
        return;
    }
    let children = Rerun::new();
    let start = |_| {
        children
            .command("rank")
            .env("FERROCL_TIER", "quick")
            .stdout(std::process::Stdio::piped())
            .spawn()
            .unwrap()
    };
    let ranks: Vec<_> = (0..6).map(start).collect();
    let outputs: Vec<_> = ranks.into_iter().map(|rank| rank.wait_with_output().unwrap()).collect();
    assert!(outputs.iter().all(|output| output.status.success()));
    let compiling = outputs.iter().filter(|it| String::from_utf8_lossy(&it.stdout).contains(USED));
    // One for the front end, and the same or another for the code.
    assert!((1..=2).contains(&compiling.count()));
}
