"""The agent with the best average in a league can still be beaten. A mix of agents cannot.

An average rewards beating weak rivals. The equilibrium of the win-rate table does not care who else entered.
"""

from pathlib import Path

import eqlearn as eq

league = eq.load_game(Path(__file__).parents[1] / "games" / "league.csv")
agents, wins = league.action_labels[0], league.payoffs[0]
mix = eq.solve_zero_sum(league).strategies[0]
averages = wins.mean(axis=1)

print(f"{'agent':10}{'average':>9}{'worst match':>13}{'share of mix':>14}{'against mix':>13}")
for index in (-averages).argsort():
    own = wins[index]
    print(f"{agents[index]:10}{averages[index]:9.1%}{own.min():13.1%}{mix[index]:14.1%}{own @ mix:13.1%}")

leader = averages.argmax()
rival = wins[leader].argmin()
print(f"\n{agents[leader]} tops the table, but wins only {wins[leader, rival]:.0%} against {agents[rival]}.")
floor = (mix @ wins).min()
print(f"It gets {mix[leader]:.0%} of the equilibrium mix, which wins at least {floor:.0%} against anyone.")

eq.plots.head_to_head(league, eq.rank(league)).figure.savefig("league.png")
