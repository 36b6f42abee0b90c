use ferrocl_test_support::sys::*;
use ferrocl_test_support::{Rerun, Session, Value, step};

/// Adds to a counter for each work-item. The loop's bound is known only at launch.
const COUNTING: &str = "kernel void k(global int *p, int rounds) {
    size_t at = 0;
    for (int axis = 2; axis >= 0; axis--)
        at = at * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);
    for (int round = 0; round < rounds; round++) atomic_add(p + at, WEIGHT);
}";

#[test]
fn every_item_runs_once_however_the_range_is_cut() {
    let cl = Session::new();
    let ranges: [&[usize]; 8] =
        [&[1], &[3], &[100_003], &[1, 999], &[131, 67], &[5000, 9], &[1, 1, 300], &[13, 6, 35]];
    for weight in ["1", "(get_local_id(0) < get_local_size(0))"] {
        for global in ranges {
            // A new kernel knows nothing of its pace. Later launches go by the earlier ones.
            let kernel = cl.kernel(COUNTING, &format!("-DWEIGHT={weight}"));
            let counts = cl.buffer(&vec![0; global.iter().product()]);
            let offset = Some(&[7, 1 << 33, 2][..global.len()]);
            for rounds in [1, 0, 0, 20] {
                cl.try_launch(&kernel, &[&counts, &Value(rounds)], global, None, offset).unwrap();
            }
            assert!(cl.read(&counts).iter().all(|&count| count == 21), "{weight} {global:?}");
        }
    }
}

#[test]
fn a_local_size_is_checked_even_where_it_is_not_used() {
    let cl = Session::new();
    let status = |attribute: &str, options, global: &[usize], local: &[usize]| {
        let kernel = cl.kernel(&format!("{attribute} kernel void k() {{}}"), options);
        cl.try_launch(&kernel, &[], global, Some(local), None)
            .map_or_else(|it| it.0, |()| CL_SUCCESS)
    };
    assert_eq!(status("", "", &[10], &[4]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(status("", "-cl-std=CL3.0", &[10], &[4]), CL_SUCCESS);
    assert_eq!(status("", "", &[10], &[0]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(status("", "", &[8192], &[8192]), CL_INVALID_WORK_ITEM_SIZE);
    assert_eq!(status("", "", &[128, 128], &[128, 128]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(status("", "", &[1 << 40, 1 << 40], &[1, 1]), CL_INVALID_GLOBAL_WORK_SIZE);
    assert_eq!(status("", "", &[0], &[4]), CL_SUCCESS);
    let required = "__attribute__((reqd_work_group_size(2, 1, 1)))";
    assert_eq!(status(required, "", &[8], &[4]), CL_INVALID_WORK_GROUP_SIZE);
}

#[test]
fn code_that_assumes_disjoint_buffers_never_gets_the_same_one_twice() {
    if step().is_none() {
        Rerun::new().run("launch", &[("FERROCL_TIER", "optimized")]);
        return;
    }
    let cl = Session::new();
    let source = "kernel void k(global int *a, global int *b) {
        size_t i = get_global_id(0); a[i] = 1; b[i] = 2; a[i] += 10; }";
    let (kernel, a, b) = (cl.kernel(source, ""), cl.buffer(&[0; 256]), cl.buffer(&[0; 256]));
    for (second, expected) in [(&b, 11), (&a, 12), (&b, 11)] {
        cl.launch(&kernel, &[&a, second], &[256], None);
        assert_eq!(cl.read(&a), [expected; 256]);
    }
}

#[test]
fn each_printf_call_comes_out_whole() {
    const ITEMS: usize = 3000;
    if step().is_some() {
        let cl = Session::new();
        let source = r#"kernel void k() { int i = get_global_id(0);
            printf("\n<%d %s %.1v2hlf>\n", i, i & 1 ? "odd" : "even", (float2)(i, 0.5f)); }"#;
        return cl.launch(&cl.kernel(source, ""), &[], &[ITEMS], None);
    }
    let output = String::from_utf8(Rerun::new().run("print", &[]).stdout).unwrap();
    let mut lines: Vec<_> = output.lines().filter(|line| line.starts_with('<')).collect();
    let line = |i: usize| format!("<{i} {} {i}.0,0.5>", ["even", "odd"][i % 2]);
    let mut expected: Vec<_> = (0..ITEMS).map(line).collect();
    lines.sort_unstable();
    expected.sort_unstable();
    assert_eq!(lines, expected);
}
