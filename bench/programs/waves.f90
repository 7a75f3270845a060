! The wave equation on a periodic plane, by leapfrog. Usage: waves EDGE STEPS; each rank has EDGE^2 points.
program waves
    use mpi
    implicit none
    integer, parameter :: dp = kind(1d0)
    real(dp), allocatable :: height(:, :), speed(:, :)
    real(dp) :: energy
    integer :: edge, steps, step, ranks, rank, grid, dims(2), status

    call MPI_Init(status)
    edge = argument(1)
    steps = argument(2)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, status)
    dims = 0
    call MPI_Dims_create(ranks, 2, dims, status)
    call MPI_Cart_create(MPI_COMM_WORLD, 2, dims, [.true., .true.], .false., grid, status)
    call MPI_Comm_rank(grid, rank, status)
    allocate (height(0:edge + 1, 0:edge + 1), speed(edge, edge))
    call random_number(height)
    speed = 0
    energy = 0

    do step = 1, steps
        call shift(0, +1, height(edge, 1:edge), height(0, 1:edge))
        call shift(0, -1, height(1, 1:edge), height(edge + 1, 1:edge))
        call shift(1, +1, height(1:edge, edge), height(1:edge, 0))
        call shift(1, -1, height(1:edge, 1), height(1:edge, edge + 1))
        speed = speed + 0.2_dp*(height(0:edge - 1, 1:edge) + height(2:edge + 1, 1:edge) &
                                + height(1:edge, 0:edge - 1) + height(1:edge, 2:edge + 1) &
                                - 4*height(1:edge, 1:edge))
        height(1:edge, 1:edge) = height(1:edge, 1:edge) + speed
        if (mod(step, 10) == 0) &
            call MPI_Allreduce(sum(speed**2), energy, 1, MPI_DOUBLE_PRECISION, MPI_SUM, grid, status)
    end do
    if (rank == 0) print *, 'kinetic energy', energy
    call MPI_Finalize(status)

contains

    integer function argument(position)
        integer, intent(in) :: position
        character(32) :: text
        call get_command_argument(position, text)
        read (text, *) argument
    end function

    subroutine shift(axis, direction, leaving, arriving)
        integer, intent(in) :: axis, direction
        real(dp), intent(in) :: leaving(edge)
        real(dp), intent(out) :: arriving(edge)
        integer :: from, to
        call MPI_Cart_shift(grid, axis, direction, from, to, status)
        call MPI_Sendrecv(leaving, edge, MPI_DOUBLE_PRECISION, to, 0, &
                          arriving, edge, MPI_DOUBLE_PRECISION, from, 0, grid, MPI_STATUS_IGNORE, status)
    end subroutine
end program
