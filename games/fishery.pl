# Three fleets share a fishery. Each sends out 0 to 4 boats, and every boat at sea lowers the catch.
# In:  {"profile": [1, 0, 4], "seed": 123}
# Out: [0.38, 0, 1.53]
use strict;
use warnings;

$| = 1;    # Flush every line, or the answer waits in a buffer while eqlearn waits for the answer.

while (my $line = <STDIN>) {
    my @boats = $line =~ /"profile": \[(.*?)\]/ ? split(/,/, $1) : die "no profile in $line";
    my ($seed) = $line =~ /"seed": (\d+)/;
    srand($seed % 2**32);
    my $stock = 0.8 + rand(0.4);
    my $margin = $stock * (1 - ($boats[0] + $boats[1] + $boats[2]) / 12) - 0.2;
    print "[", join(", ", map { $_ * $margin } @boats), "]\n";
}
