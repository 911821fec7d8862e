// SPDX-License-Identifier: GPL-2.0
//! service MS: a pool of threads serves requests, some of which panic. Then it
//! idles, for a false alarm to go off, and then one request takes that long.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use std::{env, panic, process, thread};

static DROPPED: AtomicU64 = AtomicU64::new(0);

struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {
        DROPPED.fetch_add(1, Ordering::Relaxed);
    }
}

#[inline(never)]
fn handle(request: u64, ms: u64) -> u64 {
    let _held = Guard;
    let fields: Vec<String> = (0..request % 7).map(|n| n.to_string()).collect();

    assert!(request % 5 != 4, "bad request");
    thread::sleep(Duration::from_millis(ms));
    request * 3 + fields.concat().len() as u64
}

fn serve(request: u64, ms: u64) -> u64 {
    panic::catch_unwind(|| handle(request, ms)).unwrap_or(1)
}

fn main() {
    let ms: u64 = env::args().nth(1).unwrap().parse().unwrap();

    panic::set_hook(Box::new(|_| {}));
    // The last request of each is one that panics.
    let workers = [49, 54, 59].map(|last| {
        thread::spawn(move || {
            let total: u64 = (0..=last).map(|request| serve(request, 0)).sum();

            thread::sleep(Duration::from_millis(ms));
            total
        })
    });
    let sum: u64 = workers.into_iter().map(|w| w.join().unwrap()).sum();

    eprintln!("slow from here on");
    println!("{} {}", sum + serve(1, ms), DROPPED.load(Ordering::Relaxed));
    process::exit(3);
}
