! Marks regions with the module and with MPI_Pcontrol.
program regions
  use sonde
  implicit none
  include 'mpif.h'
  character(16) :: padded = "solve"
  integer :: error

  call MPI_Init(error)
  call sonde_region_begin(padded)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call sonde_region_end("solve")
  call MPI_Pcontrol(1)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Pcontrol(0)
  call MPI_Finalize(error)
end program
