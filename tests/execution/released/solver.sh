#!/bin/sh
echo "Best: $(($1 % 10 + $2 * $(cat "$3")))"
