//! The event types that akypuera gives to MPI calls. A call's exit has the number after its entry.

pub(super) const INIT: u16 = 1000;
pub(super) const FINALIZE: u16 = 1002;

/// Entries 1, 3, 5 and so on.
const NUMBERED_CALLS: &str = "\
    Allgather Allgatherv Allreduce Alltoall Alltoallv Barrier Bcast Gather Gatherv Op_create Op_free \
    Reduce_scatter Reduce Scan Scatter Scatterv Attr_delete Attr_get Attr_put Comm_compare Comm_create \
    Comm_dup Comm_free Comm_group Comm_rank Comm_remote_group Comm_remote_size Comm_size Comm_split \
    Comm_test_inter Group_compare Group_difference Group_excl Group_free Group_incl Group_intersection \
    Group_rank Group_range_excl Group_range_incl Group_size Group_translate_ranks Group_union \
    Intercomm_create Intercomm_merge Keyval_create Keyval_free Abort Error_class Errhandler_create \
    Errhandler_free Errhandler_get Error_string Errhandler_set Get_processor_name Initialized Wtick \
    Wtime Address Bsend Bsend_init Buffer_attach Buffer_detach Cancel Request_free Recv_init Send_init \
    Get_elements Get_count Ibsend Iprobe Irecv Irsend Isend Issend Pack Pack_size Probe Recv Rsend \
    Rsend_init Send Sendrecv Sendrecv_replace Ssend Ssend_init Start Startall Test Testall Testany \
    Test_cancelled Testsome Type_commit Type_contiguous Type_extent Type_free Type_hindexed Type_hvector \
    Type_indexed Type_lb Type_size Type_struct Type_ub Type_vector Unpack Wait Waitall Waitany Waitsome \
    Cart_coords Cart_create Cart_get Cart_map Cart_shift Cartdim_get Dims_create Graph_create Graph_get \
    Graph_map Graph_neighbors Graph_neighbors_count Graphdims_get Topo_test Recv_idle Cart_rank Cart_sub";
const LAST_NUMBERED_EXIT: u16 = 252;

/// The entry of the call that this event enters or leaves.
pub(super) fn entry_of(kind: u16) -> Option<u16> {
    match kind {
        1..=LAST_NUMBERED_EXIT => Some((kind - 1) | 1),
        1002 | 1003 | 2000 | 2001 | 3000..=3003 => Some(kind & !1),
        _ => None,
    }
}

/// The name of the call with this entry, without `MPI_`.
pub(super) fn name_of(entry: u16) -> &'static [u8] {
    match entry {
        FINALIZE => b"Finalize",
        2000 => b"Comm_spawn",
        3000 => b"Comm_get_name",
        3002 => b"Comm_set_name",
        _ => NUMBERED_CALLS
            .as_bytes()
            .split(|&byte| byte == b' ')
            .nth(usize::from(entry / 2))
            .unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ends_of_the_list_line_up() {
        for (kind, name) in
            [(1, "Allgather"), (2, "Allgather"), (161, "Send"), (252, "Cart_sub"), (3003, "Comm_set_name")]
        {
            assert_eq!(name_of(entry_of(kind).unwrap()), name.as_bytes());
        }
        assert_eq!([0, 253, 1000, 1001].map(entry_of), [None; 4]);
    }
}
