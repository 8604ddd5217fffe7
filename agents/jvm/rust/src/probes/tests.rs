//! Real JVMs judge the rewritten classes in tests/suites. These are the classes that javac does not make.

use super::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// A class `A` with this method, and `fine`. Constant 6 is `B.<init>()V`.
fn class_with(name: &str, code: &[u8], filler_constants: u32) -> Vec<u8> {
    let (mut pool, mut body, mut out) = (Pool::empty(), Vec::new(), Vec::new());
    assert_eq!(pool.add_method("B", "<init>", "()V"), Ok(6));
    body.u16(1).u16(pool.add_class("A").unwrap()).u16(2).u32(0).u16(2);
    for (name, code) in [(name, code), ("fine", &[opcode::RETURN])] {
        let mut text = |text| pool.add_text(text).unwrap();
        body.u16(1).u16(text(name)).u16(text("()V")).u16(1).u16(text("Code")).u32(12 + code.len() as u32);
        body.u16(2).u16(1).u32(code.len() as u32).bytes(code).u32(0);
    }
    (0..filler_constants).for_each(|number| _ = pool.add_integer(number));
    pool.write(out.u32(class::MAGIC).u32(52));
    out.bytes(&body).u16(0);
    out
}

fn rewritten(bytes: &[u8]) -> Rewritten {
    Rewriter { options: Options::parse(b"select=*").unwrap(), numbers: Arc::default() }
        .rewrite(Some("A"), bytes)
}

#[test]
fn a_method_that_cannot_be_rewritten_is_left_and_its_neighbour_is_not() {
    let returns = |count| vec![opcode::RETURN; count];
    let far_jump = [&[167, 0x20, 0][..], &returns(9_000)].concat();
    // aconst_null, astore_0
    let loses_this = [opcode::ALOAD_0, 1, 75, opcode::INVOKESPECIAL, 0, 6, opcode::RETURN];
    for (name, code, why) in [
        ("huge", returns(10_000), Refusal::TooLarge),
        ("far", far_jump, Refusal::FarJump),
        ("<init>", loses_this.into(), Refusal::OddConstructor),
        ("unknown", vec![254], Refusal::Unreadable),
    ] {
        let result = rewritten(&class_with(name, &code, 0));
        assert_eq!(result.left_alone, [(format!("A.{name}"), why)]);
        assert_eq!(result.traced.iter().map(|method| &method.name).collect::<Vec<_>>(), ["fine"]);
        assert!(
            Class::parse(&result.bytes.unwrap()).unwrap().methods[0].code().unwrap()[8..].starts_with(&code)
        );
    }
}

#[test]
fn a_class_with_no_room_or_cut_short_is_left() {
    let full = rewritten(&class_with("run", &[opcode::RETURN], 70_000));
    assert_eq!((full.bytes, full.left_alone[0].1), (None, Refusal::FullPool));
    let cut = rewritten(&class_with("run", &[opcode::RETURN], 0)[..40]);
    assert_eq!((cut.bytes, cut.left_alone), (None, vec![("A".into(), Refusal::Unreadable)]));
}

#[test]
fn a_constructor_that_branches_early_needs_no_stack_maps() {
    // aload_0, iconst_0, ifeq +7, nop, goto +4, nop
    let code = [opcode::ALOAD_0, 3, 153, 0, 7, 0, 167, 0, 4, 0, opcode::INVOKESPECIAL, 0, 6, opcode::RETURN];
    assert_eq!(rewritten(&class_with("<init>", &code, 0)).traced.len(), 2);
}

#[test]
fn a_method_that_has_its_hooks_gets_no_more() {
    let once = rewritten(&class_with("run", &[opcode::RETURN], 0)).bytes.unwrap();
    let twice = rewritten(&once);
    assert_eq!((twice.traced.len(), twice.bytes), (2, Some(once)));
}

#[test]
fn an_empty_finalizer_stays_empty() {
    assert_eq!(rewritten(&class_with("finalize", &[opcode::RETURN], 0)).traced.len(), 1);
    assert_eq!(rewritten(&class_with("finalize", &[0, opcode::RETURN], 0)).traced.len(), 2);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn whatever_is_given_what_comes_out_can_be_read(
        code in prop::collection::vec(prop_oneof![0..=202u8, Just(0)], 0..24),
        corruption in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..3),
    ) {
        let tail = [opcode::ALOAD_0, opcode::INVOKESPECIAL, 0, 6, opcode::RETURN];
        // Rewritten once, it has stack maps and handlers to corrupt.
        let first = class_with("<init>", &[&code[..], &tail].concat(), 0);
        let mut bytes = rewritten(&first).bytes.unwrap();
        // With its hooks unknown, it is rewritten again.
        let hooks_at = bytes.windows(HOOKS.len()).position(|text| text == HOOKS.as_bytes()).unwrap();
        bytes[hooks_at] = b'x';
        for (at, byte) in corruption {
            *at.get_mut(&mut bytes) = byte;
        }
        let result = rewritten(&bytes);
        if let Some(bytes) = result.bytes {
            let class = Class::parse(&bytes).unwrap();
            for method in class.methods.iter().filter(|method| result.traced.iter().any(|own| own.name.as_bytes() == method.name)) {
                prop_assert!(Code::parse(method.code().unwrap(), &class.pool, class.has_stack_maps).is_ok());
            }
        }
    }
}
