//! A wide file of over 4 GiB, which also takes a zip past its 32-bit sizes.

use std::io::{BufWriter, Write};
use std::process::Stdio;

use super::READ_OSAP;
use crate::support::Project;

const PERMNOS: usize = 5_000;
const SIGNALS: usize = 204;

#[test]
fn a_four_gigabyte_file_is_read_in_under_one() {
    let project = Project::new(READ_OSAP);
    let mut zip = zip::ZipWriter::new(BufWriter::new(std::fs::File::create(project.path("wide")).unwrap()));
    let options = zip::write::SimpleFileOptions::default().compression_level(Some(1)).large_file(true);
    zip.start_file("signed_predictors_dl_wide.csv", options).unwrap();
    let names: String = (0..SIGNALS).map(|signal| format!(",S{signal}")).collect();
    writeln!(zip, "permno,yyyymm{names}").unwrap();
    let (values, mut size) = (",-0.1234567".repeat(SIGNALS), 0);
    for permno in 0..PERMNOS {
        let months = (1990..2025).flat_map(|year| (1..=12).map(move |month| year * 100 + month));
        let rows: String = months.map(|month| format!("{permno},{month}{values}\n")).collect();
        zip.write_all(rows.as_bytes()).unwrap();
        size += rows.len() as u64;
    }
    zip.finish().unwrap().flush().unwrap();
    assert!(size > 4 << 30);

    #[expect(clippy::zombie_processes, reason = "wait4 reaps it, and gives its peak memory")]
    let build = project.command(&["build"]).stdout(Stdio::null()).spawn().unwrap();
    // SAFETY: all zeros is a valid `rusage`, and both pointers are to live locals.
    let (status, usage) = unsafe {
        let (mut status, mut usage) = (0, std::mem::zeroed::<libc::rusage>());
        assert!(libc::wait4(build.id() as i32, &raw mut status, 0, &raw mut usage) > 0);
        (status, usage)
    };
    println!(
        "{size} bytes read in {} s of user time, with a peak of {} KiB",
        usage.ru_utime.tv_sec, usage.ru_maxrss
    );
    assert_eq!(status, 0);
    assert!(usage.ru_maxrss < 1_000_000_000 / 1024);
    assert_eq!(
        [project.metric("osap.firm_years"), project.metric("osap.count")],
        [35.0 * PERMNOS as f64, SIGNALS as f64]
    );
}
