//! What the operating system says of the CPUs and the memory that this process may use.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, mem};

/// Enough for the largest `CONFIG_NR_CPUS`; `cpu_set_t` stops at 1024.
type Mask = [u64; 128];

fn read(path: impl AsRef<Path>) -> Option<String> {
    Some(fs::read_to_string(path).ok()?.trim().to_owned())
}

fn cpu_folder(cpu: usize) -> PathBuf {
    format!("/sys/devices/system/cpu/cpu{cpu}").into()
}

/// The process's affinity mask, which is that of its first thread.
pub fn allowed_cpus() -> Vec<usize> {
    let mut mask: Mask = [0; _];
    // SAFETY: the size given is the mask's.
    unsafe { libc::sched_getaffinity(libc::getpid(), size_of::<Mask>(), mask.as_mut_ptr().cast()) };
    let cpus: Vec<_> =
        (0..mask.len() * 64).filter(|cpu| mask[cpu / 64] >> (cpu % 64) & 1 != 0).collect();
    if cpus.is_empty() { vec![0] } else { cpus }
}

/// Keeps the calling thread on `cpus`, if the system still allows any of them.
pub fn confine_thread(cpus: &[usize]) {
    let mut mask: Mask = [0; _];
    cpus.iter().for_each(|cpu| mask[cpu / 64] |= 1 << (cpu % 64));
    // SAFETY: the size given is the mask's.
    unsafe { libc::sched_setaffinity(0, size_of::<Mask>(), mask.as_ptr().cast()) };
}

/// The folders of this process's control group for a controller, and of the groups above it.
fn control_groups(controller: &str) -> Vec<PathBuf> {
    let membership = read("/proc/self/cgroup").unwrap_or_default();
    let groups = membership.lines().filter_map(|line| {
        let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
        let applies = controllers.is_empty() || controllers.split(',').any(|it| it == controller);
        applies.then(|| (Path::new("/sys/fs/cgroup").join(controllers), path.trim_matches('/')))
    });
    groups
        .flat_map(|(root, path)| Path::new(path).ancestors().map(move |up| root.join(up)))
        .collect()
}

/// The cores' worth of time that control groups allow, rounded up.
pub fn cpu_quota() -> Option<usize> {
    let quota_of = |group: &PathBuf| {
        let text = read(group.join("cpu.max")).or_else(|| {
            let quota = read(group.join("cpu.cfs_quota_us"))?;
            Some(format!("{quota} {}", read(group.join("cpu.cfs_period_us"))?))
        })?;
        parse_quota(&text)
    };
    control_groups("cpu").iter().filter_map(quota_of).min()
}

fn parse_quota(text: &str) -> Option<usize> {
    let (quota, period) = text.split_once(' ')?;
    Some(quota.parse::<usize>().ok()?.div_ceil(period.parse::<usize>().ok()?.max(1)).max(1))
}

/// Physical memory, or the control group's limit if that is lower.
pub fn memory_bytes() -> u64 {
    static BYTES: LazyLock<u64> = LazyLock::new(read_memory_bytes);
    *BYTES
}

fn read_memory_bytes() -> u64 {
    // SAFETY: `sysinfo` is plain data that the call fills in.
    let system = unsafe {
        let mut system: libc::sysinfo = mem::zeroed();
        libc::sysinfo(&mut system);
        system
    };
    let limit_of = |group: &PathBuf| {
        read(group.join("memory.max"))
            .or_else(|| read(group.join("memory.limit_in_bytes")))?
            .parse()
            .ok()
    };
    let physical = system.totalram * u64::from(system.mem_unit);
    control_groups("memory").iter().filter_map(limit_of).fold(physical, u64::min)
}

/// A field of the first processor in `/proc/cpuinfo`, which is slow to read to its end.
pub fn cpu_info(field: &str) -> Option<String> {
    use std::io::BufRead;
    let file = std::io::BufReader::new(fs::File::open("/proc/cpuinfo").ok()?);
    file.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).find_map(|line| {
        let (name, value) = line.split_once(':')?;
        (name.trim() == field).then(|| value.trim().to_owned())
    })
}

pub fn megahertz(cpu: usize) -> Option<u32> {
    let highest = read(cpu_folder(cpu).join("cpufreq/cpuinfo_max_freq"));
    let highest = highest.and_then(|kilohertz| Some(kilohertz.parse::<u32>().ok()? / 1000));
    highest.or_else(|| Some(cpu_info("cpu MHz")?.parse::<f32>().ok()? as u32))
}

/// A cache that holds data.
pub struct Cache {
    pub level: u32,
    pub bytes: u64,
    pub line_bytes: u32,
    /// The same for all CPUs that share it.
    sharers: String,
}

/// From the lowest level up.
pub fn caches(cpu: usize) -> Vec<Cache> {
    let cache_in = |folder: PathBuf| {
        (read(folder.join("type"))? != "Instruction").then_some(())?;
        Some(Cache {
            level: read(folder.join("level"))?.parse().ok()?,
            bytes: read(folder.join("size"))?.strip_suffix('K')?.parse::<u64>().ok()? << 10,
            line_bytes: read(folder.join("coherency_line_size"))?.parse().ok()?,
            sharers: read(folder.join("shared_cpu_list"))?,
        })
    };
    let folders = (0..).map(|index| cpu_folder(cpu).join(format!("cache/index{index}")));
    folders.take_while(|folder| folder.exists()).filter_map(cache_in).collect()
}

/// The bytes of the last cache, and of one of its lines.
pub fn last_cache() -> (u64, u32) {
    static SIZES: std::sync::LazyLock<(u64, u32)> = std::sync::LazyLock::new(|| {
        caches(0).last().map_or((1 << 20, 64), |cache| (cache.bytes, cache.line_bytes))
    });
    *SIZES
}

/// Something that CPUs share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    NumaNode,
    Cache { level: u32 },
}

impl Domain {
    fn name_for(self, cpu: usize) -> Option<String> {
        match self {
            Self::NumaNode => fs::read_dir(cpu_folder(cpu))
                .ok()?
                .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
                .find(|name| name.starts_with("node")),
            Self::Cache { level } => {
                Some(caches(cpu).into_iter().find(|cache| cache.level == level)?.sharers)
            }
        }
    }

    /// Sorts CPUs into those that share this, or gives none if the machine has no such thing.
    pub fn split(self, cpus: &[usize]) -> Option<Vec<Vec<usize>>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for &cpu in cpus {
            groups.entry(self.name_for(cpu)?).or_default().push(cpu);
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort();
        Some(groups)
    }
}

#[cfg(test)]
mod tests {
    use super::parse_quota;

    #[test]
    fn quotas_round_up_and_unlimited_is_none() {
        assert_eq!(parse_quota("150000 100000"), Some(2));
        assert_eq!(parse_quota("1000 100000"), Some(1));
        assert_eq!(parse_quota("max 100000"), None);
        assert_eq!(parse_quota("-1 100000"), None);
    }
}
