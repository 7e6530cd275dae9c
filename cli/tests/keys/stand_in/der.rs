//! Just enough DER to write a certificate and a timestamp.

pub(super) fn tagged(tag: u8, content: &[u8]) -> Vec<u8> {
    let length = match u16::try_from(content.len()).unwrap().to_be_bytes() {
        [0, low @ ..0x80] => vec![low],
        [0, low] => vec![0x81, low],
        [high, low] => vec![0x82, high, low],
    };
    [&[tag], &length[..], content].concat()
}

pub(super) fn sequence(items: &[&[u8]]) -> Vec<u8> {
    tagged(0x30, &items.concat())
}

pub(super) fn set(content: &[u8]) -> Vec<u8> {
    tagged(0x31, content)
}

/// The context-specific, constructed tag `[number]`.
pub(super) fn context(number: u8, content: &[u8]) -> Vec<u8> {
    tagged(0xa0 + number, content)
}

pub(super) fn integer(value: u8) -> Vec<u8> {
    tagged(0x02, &[value])
}

pub(super) fn bits(bytes: &[u8]) -> Vec<u8> {
    tagged(0x03, &[&[0], bytes].concat())
}

pub(super) fn octets(bytes: &[u8]) -> Vec<u8> {
    tagged(0x04, bytes)
}

pub(super) fn utf8(text: &str) -> Vec<u8> {
    tagged(0x0c, text.as_bytes())
}

pub(super) fn oid(dotted: &str) -> Vec<u8> {
    tagged(0x06, p256::pkcs8::ObjectIdentifier::new(dotted).unwrap().as_bytes())
}
