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

pub struct Device {
    /// The `Target`, and the compiler if there is one.
    pub selection: &'static Selection,
    /// The numbers of the CPUs that its threads run on.
    pub cpus: Arc<[usize]>,
    /// At most as many as `cpus`; fewer under a control group's quota.
    pub compute_units: usize,
    pub pool: Pool,
    /// None for the root device.
    pub origin: Option<Origin>,
}

pub struct Origin {
    pub parent: Ref<Device>,
    pub partition: Partition,
}

#[derive(Clone, Debug)]
pub enum Partition {
    Equally(usize),
    ByCounts(Vec<usize>),
    ByDomain(Domain),
}

impl Device {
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

    /// The device, and then each that it is a part of.
    pub fn lineage(device: &Ref<Self>) -> impl Iterator<Item = &Ref<Self>> {
        std::iter::successors(Some(device), |device| Some(&device.origin.as_ref()?.parent))
    }

    pub fn has_compiler(&self) -> bool {
        self.selection.compiler().is_some()
    }

    /// Physical memory, or a lower limit of the control group's or the user's.
    pub fn memory_bytes(&self) -> u64 {
        let mib = CONFIG.memory_mib.map_or(u64::MAX, |mib| mib as u64);
        topology::memory_bytes().min(mib.max(LEAST_MEMORY_MIB).saturating_mul(MIB))
    }

    pub fn max_allocation_bytes(&self) -> u64 {
        self.memory_bytes() / 2 / MIB * MIB
    }

    /// The CPUs of each sub-device, or none if this device cannot be split that way.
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
