use std::os::unix::fs::PermissionsExt;

use super::*;

const CAPACITY: u64 = 256 << 10;

fn fresh() -> (tempfile::TempDir, Cache) {
    let root = tempfile::tempdir().unwrap();
    let cache = Cache::at(&root.path().join("cache"), CAPACITY).unwrap();
    (root, cache)
}

fn key(number: u32) -> Hash {
    blake3::hash(&number.to_le_bytes())
}

#[test]
fn damaged_and_misplaced_files_are_misses() {
    let (_root, cache) = fresh();
    cache.put(&key(1), &"one");
    assert_eq!(cache.get::<String>(&key(1)).unwrap(), "one");

    let path = cache.path(&key(1), ENTRY);
    fs::copy(&path, cache.path(&key(2), ENTRY)).unwrap();
    assert_eq!(cache.get::<String>(&key(2)), None);

    let mut bytes = fs::read(&path).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(&path, bytes).unwrap();
    assert_eq!(cache.get::<String>(&key(1)), None);

    let hash = cache.put_object(b"code").unwrap();
    fs::write(cache.path(&hash, OBJECT), b"cod").unwrap();
    assert_eq!(cache.get_object(&hash), None);
    cache.put_object(b"code");
    assert_eq!(cache.get_object(&hash).unwrap(), b"code");
}

#[test]
fn nothing_that_others_can_write_is_used() {
    let (root, cache) = fresh();
    let open_up =
        |path: &Path| fs::set_permissions(path, PermissionsExt::from_mode(0o777)).unwrap();
    cache.put(&key(1), &1_u8);
    open_up(&cache.path(&key(1), ENTRY));
    assert_eq!(cache.get::<u8>(&key(1)), None);

    open_up(root.path());
    assert_eq!(Cache::at(cache.folder(), CAPACITY).unwrap().mappable_path(&key(1)), None);

    open_up(cache.folder());
    assert!(matches!(Cache::at(cache.folder(), CAPACITY), Err(CacheError::Shared(_))));
}

#[test]
fn the_least_recently_used_go_first() {
    let (_root, cache) = fresh();
    for number in 0..200 {
        cache.put(&key(number), &number);
        let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(number.into());
        File::open(cache.path(&key(number), ENTRY)).unwrap().set_modified(long_ago).unwrap();
        assert_eq!(cache.get(&key(0)), Some(0_u32));
        assert!(cache.stats().unwrap().bytes <= CAPACITY);
    }
    assert_eq!(cache.get::<u32>(&key(1)), None);
    assert_eq!(cache.get(&key(190)), Some(190_u32));
}

#[test]
fn clearing_spares_foreign_files_and_a_deleted_folder_comes_back() {
    let (_root, cache) = fresh();
    fs::write(cache.folder().join("notes.so"), "mine").unwrap();
    cache.put(&key(1), &1_u8);
    cache.clear().unwrap();
    assert_eq!(cache.stats().unwrap().files, 0);
    assert!(cache.folder().join("notes.so").exists());

    fs::remove_dir_all(cache.folder()).unwrap();
    cache.put(&key(1), &1_u8);
    assert_eq!(cache.get(&key(1)), Some(1_u8));
}

#[test]
fn a_key_has_one_claim_at_a_time() {
    let (_root, cache) = fresh();
    let claim = cache.claim(&key(1), Duration::ZERO).unwrap();
    assert!(cache.claim(&key(1), Duration::ZERO).is_none());
    assert!(cache.claim(&key(2), Duration::ZERO).is_some());
    drop(claim);
    assert!(cache.claim(&key(1), Duration::ZERO).is_some());
}
