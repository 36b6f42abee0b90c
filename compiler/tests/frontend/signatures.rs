//! What the driver learns of a program.

use ferrocl_abi::signature::{ArgumentKind, ImageAccess, ImageKind};

use crate::signature;

#[test]
fn arguments_have_their_kinds_sizes_and_names() {
    let source = "typedef struct { char c; float3 v; } pair;
        kernel void k(global const volatile unsigned int *restrict a, constant pair *b, local char *c,
                      pair d, short3 e, write_only image2d_array_t f, sampler_t g, image2d_depth_t h) {}";
    let kernel = &signature(source, "").kernels[0];
    let described: Vec<_> =
        kernel.arguments.iter().map(|a| (&*a.name, &*a.type_name, a.kind, a.size)).collect();
    let expected = [
        ("a", "uint*", ArgumentKind::Global, 8),
        ("b", "pair*", ArgumentKind::Constant, 8),
        ("c", "char*", ArgumentKind::Local, 8),
        ("d", "pair", ArgumentKind::Value, 32),
        ("e", "short3", ArgumentKind::Value, 8),
        (
            "f",
            "image2d_array_t",
            ArgumentKind::Image(ImageKind::Image2dArray, ImageAccess::WriteOnly),
            8,
        ),
        ("g", "sampler_t", ArgumentKind::Sampler, 8),
        ("h", "image2d_depth_t", ArgumentKind::Image(ImageKind::Image2d, ImageAccess::ReadOnly), 8),
    ];
    assert_eq!(described, expected);
    assert_eq!(kernel.argument_bytes, 88);
    let [a, b, ..] = &kernel.arguments[..] else { unreachable!() };
    assert!(a.is_const && a.is_volatile && a.is_restrict && b.is_const && !b.is_volatile);
}

#[test]
fn attributes_are_reported() {
    let source = "__attribute__((vec_type_hint(ushort8), reqd_work_group_size(2, 3 + 1, 1)))
        __attribute__((intel_reqd_sub_group_size(8))) kernel void k() {}";
    let kernel = &signature(source, "").kernels[0];
    let expected =
        "reqd_work_group_size(2,4,1) intel_reqd_sub_group_size(8) vec_type_hint(ushort8)";
    assert_eq!(kernel.attributes, expected);
    assert_eq!((kernel.required_group_size, kernel.sub_group_size()), (Some([2, 4, 1]), 8));
}

#[test]
fn traits_come_from_all_that_a_kernel_reaches() {
    let source = "void say() { printf(\"%d\", 1); }
        kernel void plain(global int *p) { p[get_global_id(0)] = 1; }
        kernel void shares() { local char a[3]; local int4 b; a[0] = b.x; }
        kernel void calls() { shares(); say(); }
        kernel void lanes(global uint *p) { *p = get_sub_group_local_id(); }";
    let kernels = signature(source, "-cl-std=CL3.0").kernels;
    let traits = kernels
        .iter()
        .map(|k| (&*k.name, k.local_bytes, k.observes_groups, k.uses_sub_groups, k.uses_printf));
    let expected = [
        ("plain", 0, false, false, false),
        ("shares", 19, true, false, false),
        ("calls", 19, true, false, true),
        ("lanes", 0, true, true, false),
    ];
    assert_eq!(traits.collect::<Vec<_>>(), expected);
}

#[test]
fn only_a_local_id_that_matters_observes_groups() {
    let observes = |body: &str| {
        let source = format!(
            "void drop(ulong id) {{}} void keep(global int *p, ulong id) {{ *p = id; }}
            kernel void k(global int *p) {{ int id = get_local_id(0) + 1; {body} }}"
        );
        signature(&source, "").kernels[0].observes_groups
    };
    for idle in ["", "drop(id * get_local_size(0));", "int copy = id; id = copy;"] {
        assert!(!observes(idle), "{idle}");
    }
    for used in
        ["*p = id;", "keep(p, id);", "int *q = &id; *p = *q;", "if (id) *p = 1;", "p[id]++;"]
    {
        assert!(observes(used), "{used}");
    }
}

#[test]
fn groups_are_uniform_before_version_2_or_when_asked() {
    let uniform = |options| signature("kernel void k() {}", options).kernels[0].uniform_groups;
    assert!(uniform("") && uniform("-cl-std=CL3.0 -cl-uniform-work-group-size"));
    assert!(!uniform("-cl-std=CL2.0") && !uniform("-cl-std=CL3.1"));
}

#[test]
fn only_what_can_change_and_what_it_points_to_takes_room_in_the_block() {
    let bytes = |source| signature(source, "-cl-std=CL3.0").globals_bytes;
    assert_eq!(bytes("constant int a[2] = {1, 2}; constant int *constant b = a;"), 0);
    assert_eq!(bytes("global char a; global long2 b;"), 32);
    assert_eq!(bytes("constant long a[2] = {1, 2}; constant long *global b = a;"), 24);
}
