// Writes a file and reads it back with C++ streams, and prints through std::cout.
#include <fstream>
#include <iostream>

int main()
{
    {
        std::ofstream out("out");
        for (int i = 0; i < 20000; i++)
            out << i << '\n';
    }
    std::ifstream in("out");
    for (int number; in >> number;)
        if (number % 7 == 0)
            std::cout << "number " << number << std::endl;
}
