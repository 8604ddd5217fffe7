//! What to show of one function, worked out from the types that the compiler saw and the hints in its macro.

use super::hdf5;
use super::item::{Item, Length, Style, Target, Type, hint, number};
use super::settings::Settings;
use super::site::{Site, SiteItem};
use crate::memory::permanent;
use crate::system::c_string;
use core::ffi::c_char;

/// The most that a macro takes, the result included.
pub const MAX_ITEMS: usize = 32;

pub struct Plan {
    /// Its `__func__`, whose address also tells it from other functions.
    pub function: *const c_char,
    pub name: &'static [u8],
    pub result: Item,
    pub parameters: &'static [Item],
    pub settings: &'static Settings,
    pub reenters: bool,
    pub has_outputs: bool,
}

unsafe fn text_or_empty(text: *const c_char) -> &'static [u8] {
    // SAFETY: the caller's promise of a literal or null.
    unsafe { c_string(text) }.unwrap_or_default()
}

impl Plan {
    /// # Safety
    /// The macros wrote the site.
    pub unsafe fn new(site: &Site, settings: &'static Settings) -> Option<Self> {
        let mut items = heapless::Vec::<Item, MAX_ITEMS>::new();
        // SAFETY: the caller's promise.
        unsafe {
            let (given, mut constants) =
                (core::slice::from_raw_parts(site.items, site.count as usize), site.constants);
            for item in given {
                let (style, length) = (item.style(&mut constants), item.length(given));
                let (name, r#type, target) = (text_or_empty(item.name), Type(item.r#type), Target::Nothing);
                let mut read =
                    Item { name, r#type, style, length, target, is_input: false, is_output: false };
                match (site.signature.is_null(), items.is_empty()) {
                    (true, true) => read.choose_result_target(item.flags),
                    (true, false) => read.choose_target(item.flags),
                    (false, _) => {}
                }
                items.push(read).ok()?;
            }
            if !site.signature.is_null() {
                let known =
                    hdf5::apply(&mut items, text_or_empty(site.result_code), text_or_empty(site.signature));
                items.truncate(known);
            }
        }
        let (&result, parameters) = items.split_first()?;
        let room = permanent::<Item>(parameters.len()).ok()?;
        room.iter_mut().zip(parameters).for_each(|(place, &item)| _ = place.write(item));
        Some(Self {
            function: site.function,
            // SAFETY: the caller's promise.
            name: unsafe { text_or_empty(site.function) },
            result: Item { name: b"return", ..result },
            // SAFETY: each has just been written.
            parameters: unsafe { core::slice::from_raw_parts(room.as_ptr().cast(), room.len()) },
            settings,
            reenters: site.flags & Site::REENTERS != 0,
            has_outputs: parameters.iter().any(|item| item.is_output),
        })
    }

    pub fn item(&self, index: usize) -> Option<&Item> {
        index.checked_sub(1).map_or(Some(&self.result), |index| self.parameters.get(index))
    }
}

impl SiteItem {
    /// Takes an enum's constants off the front of the site's.
    unsafe fn style(&self, constants: &mut *const i64) -> Style {
        // SAFETY: the caller's promise that the macros wrote both, so there is a constant for each name.
        unsafe {
            let label = text_or_empty(self.label);
            match self.flags {
                flags if flags & hint::ENUM != 0 => {
                    let count = label.split(|&byte| byte == b',').count();
                    let start = core::mem::replace(constants, constants.add(count));
                    Style::Enum { names: label, constants: core::slice::from_raw_parts(start, count) }
                }
                flags if flags & hint::HANDLE != 0 => Style::Handle(label),
                flags if flags & hint::HEX != 0 => Style::Hex,
                flags if flags & hint::BOOL != 0 => Style::Bool,
                _ => Style::Plain,
            }
        }
    }

    unsafe fn length(&self, all: &[Self]) -> Length {
        // SAFETY: the caller's promise that the macros wrote them.
        let length = unsafe { text_or_empty(self.length) };
        // SAFETY: as above.
        let index = all.iter().position(|item| unsafe { text_or_empty(item.name) } == length);
        number(length).map(Length::Fixed).or(index.map(Length::Item)).unwrap_or(Length::None)
    }
}
