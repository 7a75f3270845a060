! The ring of ring.c in the binding chosen with -DMPIF_H, -DUSE_MPI or -DUSE_MPI_F08.
! With -DRING_IN_C, the messages are sent by ring.c. The argument "sentinels" tries the
! special addresses of Fortran instead.

#ifdef USE_MPI_F08
#define IERROR
#define AND_IERROR
#define HANDLE(kind) type(kind)
#else
#define IERROR ierror
#define AND_IERROR , ierror
#define HANDLE(kind) integer
#endif

module relay
#if defined(USE_MPI_F08)
  use mpi_f08
#elif defined(USE_MPI)
  use mpi
#endif
  implicit none
#ifdef MPIF_H
  include 'mpif.h'
#endif
  integer :: ierror

#ifdef RING_IN_C
  interface
    subroutine pass_round(rank, ranks) bind(c)
      use iso_c_binding
      integer(c_int), value :: rank, ranks
    end subroutine
  end interface
#endif

contains

#ifndef RING_IN_C
  subroutine pass_round(rank, ranks)
    integer, intent(in) :: rank, ranks
    integer :: lap, next, previous
    integer, asynchronous :: out(3), in(3)
    HANDLE(MPI_Request) :: requests(2)

    next = mod(rank + 1, ranks)
    previous = mod(rank + ranks - 1, ranks)
    do lap = 1, 10
      out = [rank, lap, 0]
      call MPI_Irecv(in, 3, MPI_INTEGER, previous, 0, MPI_COMM_WORLD, requests(1) AND_IERROR)
      call MPI_Isend(out, 3, MPI_INTEGER, next, 0, MPI_COMM_WORLD, requests(2) AND_IERROR)
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE AND_IERROR)
      if (in(1) /= previous .or. in(2) /= lap) error stop 'wrong message'
    end do
  end subroutine
#endif

  ! Rank 1 sends five integers from MPI_BOTTOM; rank 0 has room for eight, from anybody.
  subroutine use_sentinels(rank)
    integer, intent(in) :: rank
    integer, volatile :: words(8)
    integer(MPI_ADDRESS_KIND) :: address(1)
    HANDLE(MPI_Datatype) :: absolute

    words = rank
    if (rank == 1) then
      call MPI_Get_address(words, address(1) AND_IERROR)
      call MPI_Type_create_hindexed(1, [5], address, MPI_INTEGER, absolute AND_IERROR)
      call MPI_Type_commit(absolute AND_IERROR)
      call MPI_Send(MPI_BOTTOM, 1, absolute, 0, 0, MPI_COMM_WORLD AND_IERROR)
    else if (rank == 0) then
      call MPI_Recv(words, 8, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &
                    MPI_STATUS_IGNORE AND_IERROR)
      if (sum(words) /= 5) error stop 'wrong message'
    end if
  end subroutine
end module

program ring
  use relay
  implicit none
  integer :: rank, ranks, total(1)

  call MPI_Init(IERROR)
  ierror = 2001
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  if (ierror /= 0) error stop 'MPI_Comm_rank left ierror unset'
  call MPI_Comm_size(MPI_COMM_WORLD, ranks AND_IERROR)

  if (command_argument_count() > 0) then
    call use_sentinels(rank)
  else
    call pass_round(rank, ranks)
  end if

  total = rank + 1
  ierror = 2001
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
  if (ierror /= 0) error stop 'MPI_Allreduce left ierror unset'
  call MPI_Barrier(MPI_COMM_WORLD AND_IERROR)
  print '(a, i0)', 'total ', total
  call MPI_Finalize(IERROR)
end program
