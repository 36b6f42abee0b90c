//! Finding and partitioning devices, and their timers.

use super::platform::{Platform, check_list, check_platform, list, platform};
use super::prelude::*;
use crate::api::ffi::pointers::Terminated;
use crate::config::CONFIG;
use crate::devices::Partition;
use crate::devices::cpu::topology::Domain;
use crate::process::nanoseconds;

pub const DOMAINS: [(cl_device_affinity_domain, Domain); 5] = [
    (CL_DEVICE_AFFINITY_DOMAIN_NUMA, Domain::NumaNode),
    (CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE, Domain::Cache { level: 4 }),
    (CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE, Domain::Cache { level: 3 }),
    (CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE, Domain::Cache { level: 2 }),
    (CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE, Domain::Cache { level: 1 }),
];

pub fn device_type() -> cl_device_type {
    if *CONFIG.poses_as_gpu { CL_DEVICE_TYPE_GPU } else { CL_DEVICE_TYPE_CPU }
}

pub fn find_device(wanted: cl_device_type) -> Result<&'static Ref<Device>> {
    const TYPES: cl_device_type = CL_DEVICE_TYPE_DEFAULT
        | CL_DEVICE_TYPE_CPU
        | CL_DEVICE_TYPE_GPU
        | CL_DEVICE_TYPE_ACCELERATOR
        | CL_DEVICE_TYPE_CUSTOM;
    ensure!(wanted & TYPES != 0, CL_INVALID_DEVICE_TYPE, "{wanted:#x} is not a device type");
    ensure!(
        wanted & (device_type() | CL_DEVICE_TYPE_DEFAULT) != 0,
        CL_DEVICE_NOT_FOUND,
        "no device has the type {wanted:#x}; FERROCL_DEVICE_TYPE chooses between cpu and gpu"
    );
    platform().device.ok_or_else(|| error!(CL_DEVICE_NOT_FOUND, "the chosen CPU was refused"))
}

#[entry_point(clGetDeviceIDs)]
fn get_device_ids(
    platform: Handle<Platform>,
    device_type: cl_device_type,
    num_entries: cl_uint,
    #[length(num_entries)] devices: OutSlice<Handle<Device>>,
    num_devices: Out<cl_uint>,
) -> Result<()> {
    check_platform(platform)?;
    check_list(devices, num_devices)?;
    let device = find_device(device_type).inspect_err(|error| {
        // Many programs read the count without looking at the status.
        if error.code == CL_DEVICE_NOT_FOUND {
            num_devices.write(0);
        }
    })?;
    list(&[Handle::of(device)], devices, num_devices);
    Ok(())
}

#[entry_point(clRetainDevice)]
fn retain_device(device: Handle<Device>) -> Result<()> {
    if device.get()?.origin.is_some() { device.retain() } else { Ok(()) }
}

#[entry_point(clReleaseDevice)]
fn release_device(device: Handle<Device>) -> Result<()> {
    if device.get()?.origin.is_some() { device.release() } else { Ok(()) }
}

/// The domains that split a device into more than one part.
pub fn dividing_domains(
    device: &Device,
) -> impl Iterator<Item = (cl_device_affinity_domain, Domain)> {
    DOMAINS.into_iter().filter(|&(_, domain)| {
        device.split(&Partition::ByDomain(domain)).is_some_and(|parts| parts.len() > 1)
    })
}

fn read_partition(
    device: &Device,
    properties: Terminated<cl_device_partition_property>,
) -> Result<Partition> {
    let Some(mut values) = properties.values() else {
        bail!(CL_INVALID_VALUE, "properties is NULL")
    };
    let scheme = values.next().unwrap_or(0);
    let units = device.compute_units;
    ensure!(units > 1, CL_INVALID_VALUE, "a device with one compute unit cannot be partitioned");
    match scheme {
        CL_DEVICE_PARTITION_EQUALLY => {
            let count = values.next().unwrap_or(0);
            ensure!(count > 0, CL_INVALID_VALUE, "sub-devices of {count} compute units");
            ensure!(
                count as usize <= units,
                CL_INVALID_DEVICE_PARTITION_COUNT,
                "sub-devices of {count} compute units do not fit a device of {units}"
            );
            Ok(Partition::Equally(count as usize))
        }
        CL_DEVICE_PARTITION_BY_COUNTS => {
            let counts: Vec<_> = values.take(units + 1).collect();
            let total = counts
                .iter()
                .try_fold(0usize, |total, &count| total.checked_add(count.try_into().ok()?));
            ensure!(
                total.is_some_and(|total| (1..=units).contains(&total)),
                CL_INVALID_DEVICE_PARTITION_COUNT,
                "the counts {counts:?} do not fit a device of {units} compute units"
            );
            Ok(Partition::ByCounts(counts.into_iter().map(isize::unsigned_abs).collect()))
        }
        CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN => {
            let asked = values.next().unwrap_or(0) as cl_device_affinity_domain;
            let is_any = asked == CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE;
            match dividing_domains(device).find(|&(bit, _)| is_any || bit == asked) {
                Some((_, domain)) => Ok(Partition::ByDomain(domain)),
                None => {
                    bail!(CL_INVALID_VALUE, "affinity domain {asked:#x} does not divide the device")
                }
            }
        }
        _ => bail!(CL_INVALID_VALUE, "{scheme:#x} is not a way to partition"),
    }
}

#[entry_point(clCreateSubDevices)]
fn create_sub_devices(
    in_device: Handle<Device>,
    properties: Terminated<cl_device_partition_property>,
    num_devices: cl_uint,
    #[length(num_devices)] out_devices: OutSlice<Handle<Device>>,
    num_devices_ret: Out<cl_uint>,
) -> Result<()> {
    let device = in_device.get()?;
    let partition = read_partition(&device, properties)?;
    let Some(parts) = device.split(&partition) else {
        let units = device.compute_units;
        bail!(CL_DEVICE_PARTITION_FAILED, "{partition:?} does not fit {units} compute units");
    };
    let count = parts.len();
    if !out_devices.is_null() {
        let fits = count <= num_devices as usize;
        ensure!(fits, CL_INVALID_VALUE, "num_devices is {num_devices}, the partition has {count}");
        let give = |cpus| Handle::give(Device::sub_device(&device, partition.clone(), cpus));
        out_devices.write(&parts.into_iter().map(give).collect::<Vec<_>>());
    }
    num_devices_ret.write(count as cl_uint);
    Ok(())
}

#[entry_point(clGetDeviceAndHostTimer)]
fn get_device_and_host_timer(
    device: Handle<Device>,
    device_timestamp: Out<cl_ulong>,
    host_timestamp: Out<cl_ulong>,
) -> Result<()> {
    device.get()?;
    ensure!(!device_timestamp.is_null(), CL_INVALID_VALUE, "device_timestamp is NULL");
    ensure!(!host_timestamp.is_null(), CL_INVALID_VALUE, "host_timestamp is NULL");
    let now = nanoseconds();
    device_timestamp.write(now);
    host_timestamp.write(now);
    Ok(())
}

#[entry_point(clGetHostTimer)]
fn get_host_timer(device: Handle<Device>, host_timestamp: Out<cl_ulong>) -> Result<()> {
    get_device_and_host_timer(device, host_timestamp, host_timestamp)
}
