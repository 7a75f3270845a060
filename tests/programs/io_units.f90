! Writes a formatted and an unformatted file.
program io_units
  implicit none
  integer :: i
  real(8) :: field(50000) = 1

  open (10, file='text', status='replace')
  do i = 1, 1000
    write (10, *) i, field(i)
  end do
  close (10)
  open (11, file='binary', status='replace', form='unformatted', access='stream')
  write (11) field
  close (11)
end program
