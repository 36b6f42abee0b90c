//! The driver runs under QEMU, which traps what the CPU lacks. The compiler runs natively.

use std::process::Command;

use ferrocl::devices::target::Selection;
use ferrocl_test_support::{Rerun, Session, step};

#[test]
fn one_build_serves_old_and_new_cpus() {
    if let Some(variant) = step() {
        assert_eq!(Selection::current().unwrap().target.variant.name(), variant);
        let cl = Session::new();
        let source = "kernel void k(global float *p) { size_t i = get_global_id(0);
            p[i] = fma(floor(p[i]), 2.0f, (float)(popcount((uint)i) + clz((uint)i))); }";
        let data = cl.buffer(&[1.5_f32; 200]);
        cl.launch(&cl.kernel(source, ""), &[&data], &[200], None);
        let expected = (0..200_u32).map(|i| (2 + i.count_ones() + i.leading_zeros()) as f32);
        return assert_eq!(cl.read(&data), Vec::from_iter(expected));
    }
    let children = Rerun::new();
    let cpus = [
        ("qemu64", "sse2"),
        ("qemu64,+sse4.1", "sse2"),
        ("Nehalem", "sse41"),
        ("SandyBridge", "avx"),
        ("Haswell", "avx2"),
        ("Haswell,-fma", "avx"),
    ];
    for ((cpu, variant), tier) in cpus.into_iter().flat_map(|it| [(it, "quick"), (it, "optimized")])
    {
        let native = children.command(variant);
        let output = Command::new("qemu-x86_64")
            .args(["-cpu", cpu])
            .arg(native.get_program())
            .args(native.get_args())
            .envs(native.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .env("FERROCL_TIER", tier)
            .env_remove("FERROCL_CPU")
            .output()
            .expect("qemu-user is installed");
        let passed = String::from_utf8_lossy(&output.stdout).contains("1 passed");
        assert!(passed, "{cpu}, {tier}: {}", String::from_utf8_lossy(&output.stderr));
    }
}
