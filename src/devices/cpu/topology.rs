//! What the operating system says of the CPUs and the memory that this process may use.

use std::collections::{BTreeMap, HashMap};
use std::ops::{Range, RangeInclusive};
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

/// Returns the process's affinity mask, which is that of its first thread.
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

/// Returns the folders of this process's control group for a controller, and of the groups above it.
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

/// Returns the cores' worth of time that control groups allow, rounded up.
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

/// Returns the size of physical memory, or the control group's limit if that is lower.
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

/// Returns a field of the first processor in `/proc/cpuinfo`, which is slow to read to its end.
pub fn cpu_info(field: &str) -> Option<String> {
    use std::io::BufRead;
    let file = std::io::BufReader::new(fs::File::open("/proc/cpuinfo").ok()?);
    file.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).find_map(|line| {
        let (name, value) = line.split_once(':')?;
        (name.trim() == field).then(|| value.trim().to_owned())
    })
}

/// Returns the highest clock rate of a CPU, or else its present one.
pub fn megahertz(cpu: usize) -> Option<u32> {
    let highest = read(cpu_folder(cpu).join("cpufreq/cpuinfo_max_freq"));
    let highest = highest.and_then(|kilohertz| Some(kilohertz.parse::<u32>().ok()? / 1000));
    highest.or_else(|| Some(cpu_info("cpu MHz")?.parse::<f32>().ok()? as u32))
}

/// A cache that holds data.
pub struct Cache {
    /// 1 for the nearest.
    pub level: u32,
    /// Its size.
    pub bytes: u64,
    /// The size of one of its lines.
    pub line_bytes: u32,
    /// The list of the CPUs that share it.
    sharers: String,
}

/// Returns the caches of a CPU, from the lowest level up.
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

/// Parses a list of CPUs as the kernel writes it, such as `0-3,8`.
fn parse_cpu_list(text: &str) -> Option<Vec<usize>> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    let ranges: Vec<RangeInclusive<usize>> = text.split(',').map(range).collect::<Option<_>>()?;
    Some(ranges.into_iter().flatten().collect())
}

/// Returns each last-level cache that one of `cpus` has, and for each CPU the index of its cache.
fn last_caches(
    cpus: &[usize],
    last_cache_of: impl Fn(usize) -> Option<Cache>,
) -> (Vec<Cache>, HashMap<usize, usize>) {
    let (mut found, mut index_of) = (Vec::new(), HashMap::new());
    for &cpu in cpus {
        if !index_of.contains_key(&cpu)
            && let Some(cache) = last_cache_of(cpu)
        {
            let sharers = parse_cpu_list(&cache.sharers).unwrap_or_default();
            index_of.extend(sharers.into_iter().chain([cpu]).map(|cpu| (cpu, found.len())));
            found.push(cache);
        }
    }
    (found, index_of)
}

/// Returns the bytes of all last-level caches that the process can use, and of one of their lines.
pub fn last_cache() -> (u64, u32) {
    static SIZES: LazyLock<(u64, u32)> = LazyLock::new(|| {
        let (all, _) = last_caches(&allowed_cpus(), |cpu| caches(cpu).pop());
        let bytes = all.iter().map(|cache| cache.bytes).sum();
        all.first().map_or((1 << 20, 64), |cache| (bytes, cache.line_bytes))
    });
    *SIZES
}

/// Returns the CPU that this thread is running on at the moment.
#[inline]
pub fn current_cpu() -> usize {
    // SAFETY: the call has no preconditions.
    usize::try_from(unsafe { libc::sched_getcpu() }).unwrap_or(0)
}

/// Some CPUs in a row, in which those of one NUMA node, and then of one cache, are neighbours.
pub struct Locality {
    /// By the number of a CPU: its place in the row, and the places of its node.
    places: Vec<Option<(usize, Range<usize>)>>,
    count: usize,
}

impl Locality {
    /// Asks the system where these CPUs are.
    pub fn of(cpus: &[usize]) -> Self {
        // Any order of two is as good, and reading the files would slow the start.
        if cpus.len() <= 2 {
            return Self::new(cpus.iter().map(|&cpu| (0, 0, cpu)));
        }
        let list = |path: String| read(path).and_then(|it| parse_cpu_list(&it)).unwrap_or_default();
        let mut node_of = HashMap::new();
        for node in list("/sys/devices/system/node/online".into()) {
            let members = list(format!("/sys/devices/system/node/node{node}/cpulist"));
            node_of.extend(members.into_iter().map(|cpu| (cpu, node)));
        }
        let (_, cache_of) = last_caches(cpus, |cpu| caches(cpu).pop());
        let find = |table: &HashMap<usize, usize>, cpu| table.get(&cpu).copied().unwrap_or(0);
        Self::new(cpus.iter().map(|&cpu| (find(&node_of, cpu), find(&cache_of, cpu), cpu)))
    }

    /// Orders CPUs, each given as the numbers of its node, of its last cache and of itself.
    pub fn new(cpus: impl Iterator<Item = (usize, usize, usize)>) -> Self {
        let mut row: Vec<_> = cpus.collect();
        row.sort_unstable();
        let mut places = vec![None; row.iter().map(|&(.., cpu)| cpu + 1).max().unwrap_or(0)];
        let mut start = 0;
        for node in row.chunk_by(|one, next| one.0 == next.0) {
            let span = start..start + node.len();
            for (place, &(.., cpu)) in span.clone().zip(node) {
                places[cpu] = Some((place, span.clone()));
            }
            start = span.end;
        }
        Self { places, count: row.len() }
    }

    /// With something cut into `parts` along the row, returns the part of a CPU and the parts of
    /// its node. A CPU that is not in the row counts as the first, on a node of all.
    #[inline]
    pub fn share_of(&self, cpu: usize, parts: usize) -> (usize, Range<usize>) {
        let Some(Some((place, node))) = self.places.get(cpu) else { return (0, 0..parts) };
        let part = |place: usize| place * parts / self.count;
        (part(*place), part(node.start)..(node.end * parts).div_ceil(self.count))
    }
}

/// Something that CPUs share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// A NUMA node.
    NumaNode,
    /// A data cache.
    Cache {
        /// 1 for the nearest.
        level: u32,
    },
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

    /// Sorts CPUs into those that share this, or returns none if the machine has no such thing.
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
    use super::*;

    #[test]
    fn a_split_last_cache_is_counted_once_for_each_part_that_the_process_can_use() {
        let cache_of = |cpu: usize| {
            let (bytes, sharers) =
                if cpu % 16 < 8 { (96, "0-7,16-23") } else { (32, "8-15,24-31") };
            Some(Cache { level: 3, bytes, line_bytes: 64, sharers: sharers.into() })
        };
        let sizes = |cpus: &[usize]| {
            last_caches(cpus, cache_of).0.iter().map(|cache| cache.bytes).collect::<Vec<_>>()
        };
        assert_eq!(sizes(&(0..32).collect::<Vec<_>>()), [96, 32]);
        assert_eq!(sizes(&[9, 10, 25]), [32]);
    }

    #[test]
    fn quotas_round_up_and_unlimited_is_none() {
        assert_eq!(parse_quota("150000 100000"), Some(2));
        assert_eq!(parse_quota("1000 100000"), Some(1));
        assert_eq!(parse_quota("max 100000"), None);
        assert_eq!(parse_quota("-1 100000"), None);
    }
}
