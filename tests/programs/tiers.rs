use ferrocl_test_support::{Rerun, Session, Value, step};

use crate::{mapped_objects, repeat_until};

pub const MIXING: &str = "kernel void k(global uint *p, int rounds) {
    uint x = get_global_id(0) + GROUP * 0;
    for (int round = 0; round < rounds; round++) x = x * 69069 + 1;
    p[get_global_id(0)] += x;
}";

fn mixed(id: u32, rounds: u32) -> u32 {
    // The step is an affine map, so its power comes by squaring.
    let (mut x, mut factor, mut term) = (id, 69069_u32, 1_u32);
    for bit in 0..u32::BITS {
        if rounds >> bit & 1 == 1 {
            x = x.wrapping_mul(factor).wrapping_add(term);
        }
        (factor, term) = (factor.wrapping_mul(factor), term.wrapping_mul(factor.wrapping_add(1)));
    }
    x
}

/// Launches until `done`, and checks every launch.
pub fn mix(group: &str, items: u32, rounds: u32, mut done: impl FnMut() -> bool) {
    let cl = Session::new();
    let kernel = cl.kernel(MIXING, &format!("-DGROUP={group}"));
    let expected: Vec<_> = (0..items).map(|id| mixed(id, rounds)).collect();
    repeat_until(|| {
        let is_last = done();
        let data = cl.buffer(&vec![0_u32; items as usize]);
        cl.launch(&kernel, &[&data, &Value(rounds)], &[items as usize], None);
        assert!(cl.read(&data) == expected);
        is_last
    });
}

/// What the driver says of each piece of code that it loads in a step.
pub fn loads(children: &Rerun, step: &str, variables: &[(&str, &str)]) -> Vec<String> {
    let log = children.run(step, &[variables, &[("FERROCL_LOG", "debug")]].concat()).stderr;
    let log = String::from_utf8(log).unwrap();
    log.lines()
        .filter_map(|line| Some(line.strip_prefix("ferrocl: kernel `k`: ")?.into()))
        .collect()
}

pub fn tiers(loads: &[String]) -> Vec<&str> {
    loads.iter().filter_map(|load| load.split(' ').next()).collect()
}

#[test]
fn a_busy_kernel_climbs_and_the_next_run_starts_optimized() {
    match step().as_deref() {
        Some("tiny") => mix("0", 1, 10, || true),
        Some("once") => mix("0", 256, 10, || true),
        Some("steady") => mix("0", 256, 30_000, || true),
        Some(_) => {
            mix("0", 256, 30_000, || mapped_objects() == 3);
            repeat_until(|| mapped_objects() == 0);
        }
        None => {
            let children = Rerun::new();
            // After this the program is known, and gets no guesses.
            children.run("tiny", &[("FERROCL_TIER", "quick")]);
            assert_eq!(tiers(&loads(&children, "tiny", &[])), ["Quick"]);
            let climb = loads(&children, "busy", &[]);
            assert_eq!(tiers(&climb), ["Quick", "Optimized", "Optimized"]);
            assert!(climb[2].contains("Bits(30000)"), "{climb:?}");
            assert_eq!(tiers(&loads(&children, "once", &[])), ["Optimized"]);
            assert_eq!(tiers(&loads(&children, "steady", &[])), ["Optimized", "Optimized"]);
            assert_eq!(tiers(&loads(&children, "once", &[("FERROCL_TIER", "quick")])), ["Quick"]);
        }
    }
}

#[test]
fn one_long_launch_leaves_quick_code() {
    match step() {
        Some(group) => mix(&group, 4096, 500_000, || true),
        None => {
            for group in ["0", "get_local_id(0)"] {
                assert!(tiers(&loads(&Rerun::new(), group, &[])).contains(&"Optimized"));
            }
        }
    }
}

#[test]
fn the_variables_choose_the_code() {
    if step().is_some() {
        return mix("0", 256, 10, || true);
    }
    let only_load = |variables: &[_]| loads(&Rerun::new(), "once", variables).join("\n");
    let optimized = ("FERROCL_TIER", "optimized");
    assert!(
        only_load(&[optimized, ("FERROCL_WIDTH", "4")]).starts_with("Optimized code of width 4 ")
    );
    assert!(only_load(&[optimized, ("FERROCL_SPECIALIZE", "none")]).contains("small_ids: false"));
    assert!(only_load(&[("FERROCL_SPECIALIZE", "all")]).contains("Bits(10)"));
}

#[test]
fn a_launch_that_is_planned_again_after_its_first_work_item_runs_each_once() {
    if step().is_none() {
        assert!(tiers(&loads(&Rerun::new(), "launch", &[])).contains(&"Optimized"));
        return;
    }
    // The bound is in memory, so only the first work-item shows how long the launch is.
    let source = "kernel void k(global uint *p, constant uint *rounds) {
        uint id = get_global_id(1) * get_global_size(0) + get_global_id(0), x = id;
        for (uint round = 0; round < *rounds; round++) x = x * 69069 + 1;
        p[id] += x;
    }";
    let (cl, rounds) = (Session::new(), 1_000_000);
    let data = cl.buffer(&[0_u32; 67 * 61]);
    cl.launch(&cl.kernel(source, ""), &[&data, &cl.buffer(&[rounds])], &[67, 61], None);
    assert!((0..67 * 61).map(|id| mixed(id, rounds)).eq(cl.read(&data)));
}

#[test]
fn a_loop_on_data_tries_other_widths_and_the_verdict_is_remembered() {
    let Some(step) = step() else {
        let (children, optimized) = (Rerun::new(), [("FERROCL_TIER", "optimized")]);
        let first = loads(&children, "until decided", &optimized);
        let tried_scalar =
            |log: &[String]| log.iter().any(|it| it.starts_with("Measured width 1 "));
        assert!(tried_scalar(&first), "{first:?}");
        assert!(!tried_scalar(&loads(&children, "again", &optimized)));
        return;
    };
    let source = "kernel void k(global uint *out, global const uint *next) {
        uint steps = 0;
        for (uint at = get_global_id(0); at % 512; at = next[at]) steps++;
        out[get_global_id(0)] += steps;
    }";
    const ITEMS: u32 = 1 << 15;
    let after = |at: u32| (at * 5 + 1) % ITEMS;
    let steps =
        |id| std::iter::successors(Some(id), |&at| Some(after(at))).position(|it| it % 512 == 0);
    let expected: Vec<u32> = (0..ITEMS).map(|id| steps(id).unwrap() as u32).collect();
    let cl = Session::new();
    let (kernel, next) = (cl.kernel(source, ""), cl.buffer(&Vec::from_iter((0..ITEMS).map(after))));
    let mut launches_with_rival = 0;
    repeat_until(|| {
        let out = cl.buffer(&[0_u32; ITEMS as usize]);
        cl.launch(&kernel, &[&out, &next], &[ITEMS as usize], None);
        assert!(cl.read(&out) == expected);
        launches_with_rival += usize::from(mapped_objects() > 1 || step == "again");
        launches_with_rival == 60
    });
}
