//! Packets, as they are and with their checksums repaired, so that changes get past that check.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut repaired = vec![0];
    for mut packet in bytes.split(|&byte| byte == 0).filter_map(|frame| cobs::decode_vec(frame).ok()) {
        packet.truncate(packet.len().saturating_sub(4));
        packet.extend(crc32fast::hash(&packet).to_le_bytes());
        repaired.extend(cobs::encode_vec(&packet).into_iter().chain([0, 0]));
    }
    tracekit_fuzz::convert(&[&repaired, bytes], None);
});
