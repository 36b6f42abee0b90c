//! The root device and its sub-devices.

use std::sync::{Arc, LazyLock};

use super::cpu::pool::Pool;
use super::cpu::topology::{self, Domain};
use super::target::{Selection, TargetError};
use crate::config::CONFIG;
use crate::object::{Object, Ref};

const MIB: u64 = 1 << 20;
/// Twice the largest allocation that any device must allow.
const LEAST_MEMORY_MIB: u64 = 64;

/// The root device or a sub-device.
pub struct Device {
    /// The `Target`, and the compiler if there is one.
    pub selection: &'static Selection,
    /// The numbers of the CPUs that its threads run on.
    pub cpus: Arc<[usize]>,
    /// Its threads: at most as many as `cpus`, and fewer under a control group's quota.
    pub compute_units: usize,
    /// The threads that run its commands.
    pub pool: Pool,
    /// How it was made, or none for the root device.
    pub origin: Option<Origin>,
}

/// How a sub-device was made.
pub struct Origin {
    /// The device that it is a part of.
    pub parent: Ref<Device>,
    /// How that was divided.
    pub partition: Partition,
}

/// A way to divide a device.
#[derive(Clone, Debug)]
pub enum Partition {
    /// Into parts of this many compute units.
    Equally(usize),
    /// Into parts of these numbers of compute units.
    ByCounts(Vec<usize>),
    /// Into the CPUs that share something.
    ByDomain(Domain),
}

impl Device {
    /// Returns the device of all CPUs that the process may use.
    pub fn root() -> Result<&'static Ref<Self>, &'static TargetError> {
        static ROOT: LazyLock<Result<Ref<Device>, &TargetError>> = LazyLock::new(|| {
            let selection = Selection::current()?;
            let cpus: Arc<[usize]> = topology::allowed_cpus().into();
            let limit = CONFIG.threads.or_else(topology::cpu_quota);
            let compute_units = limit.map_or(cpus.len(), |limit| limit.min(cpus.len()));
            let pool = Pool::new(Arc::clone(&cpus), compute_units, false);
            Ok(Object::new(Device { selection, cpus, compute_units, pool, origin: None }))
        });
        ROOT.as_ref().map_err(|error| *error)
    }

    /// Returns the device, and then each that it is a part of.
    pub fn lineage(device: &Ref<Self>) -> impl Iterator<Item = &Ref<Self>> {
        std::iter::successors(Some(device), |device| Some(&device.origin.as_ref()?.parent))
    }

    /// Returns true if `ferrocl-compiler` is installed.
    pub fn has_compiler(&self) -> bool {
        self.selection.compiler().is_some()
    }

    /// Returns the size of physical memory, or a lower limit of the control group's or the user's.
    pub fn memory_bytes(&self) -> u64 {
        let mib = CONFIG.memory_mib.map_or(u64::MAX, |mib| mib as u64);
        topology::memory_bytes().min(mib.max(LEAST_MEMORY_MIB).saturating_mul(MIB))
    }

    /// Returns the size of the largest memory object.
    pub fn max_allocation_bytes(&self) -> u64 {
        self.memory_bytes() / 2 / MIB * MIB
    }

    /// Returns the CPUs of each sub-device, or none if this device cannot be split that way.
    pub fn split(&self, partition: &Partition) -> Option<Vec<Vec<usize>>> {
        let mut cpus = &self.cpus[..self.compute_units];
        let parts: Vec<_> = match partition {
            Partition::Equally(count) if !(1..cpus.len()).contains(count) => return None,
            Partition::Equally(count) => cpus.chunks_exact(*count).map(Vec::from).collect(),
            Partition::ByCounts(counts) => {
                let take = |&count: &usize| cpus.split_off(..count).map(Vec::from);
                counts.iter().map(take).collect::<Option<_>>()?
            }
            Partition::ByDomain(domain) => domain.split(cpus)?,
        };
        (!parts.is_empty()).then_some(parts)
    }

    /// Makes one of the parts that [`Self::split`] has returned.
    pub fn sub_device(parent: &Ref<Self>, partition: Partition, cpus: Vec<usize>) -> Ref<Self> {
        let cpus: Arc<[usize]> = cpus.into();
        Object::new(Self {
            selection: parent.selection,
            compute_units: cpus.len(),
            pool: Pool::new(Arc::clone(&cpus), cpus.len(), true),
            cpus,
            origin: Some(Origin { parent: Arc::clone(parent), partition }),
        })
    }
}
