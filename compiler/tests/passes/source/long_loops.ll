; The first loop must stay. The second chooses by its counter, so its copies would differ.
; run: keep-long-loops
; arguments: global
define void @ferrocl.kernel(ptr %out) {
start:
  br label %alike
alike:
  %alike_i = phi i32 [ 0, %start ], [ %alike_next, %alike ]
  %alike_at = getelementptr i32, ptr %out, i32 %alike_i
  %alike0 = load i32, ptr %alike_at
  %alike1 = mul i32 %alike0, %alike0
  %alike2 = mul i32 %alike1, %alike1
  %alike3 = mul i32 %alike2, %alike2
  %alike4 = mul i32 %alike3, %alike3
  %alike5 = mul i32 %alike4, %alike4
  %alike6 = mul i32 %alike5, %alike5
  %alike7 = mul i32 %alike6, %alike6
  %alike8 = mul i32 %alike7, %alike7
  %alike9 = mul i32 %alike8, %alike8
  %alike10 = mul i32 %alike9, %alike9
  %alike11 = mul i32 %alike10, %alike10
  %alike12 = mul i32 %alike11, %alike11
  %alike13 = mul i32 %alike12, %alike12
  %alike14 = mul i32 %alike13, %alike13
  %alike15 = mul i32 %alike14, %alike14
  %alike16 = mul i32 %alike15, %alike15
  %alike17 = mul i32 %alike16, %alike16
  %alike18 = mul i32 %alike17, %alike17
  %alike19 = mul i32 %alike18, %alike18
  %alike20 = mul i32 %alike19, %alike19
  %alike21 = mul i32 %alike20, %alike20
  %alike22 = mul i32 %alike21, %alike21
  %alike23 = mul i32 %alike22, %alike22
  %alike24 = mul i32 %alike23, %alike23
  %alike25 = mul i32 %alike24, %alike24
  %alike26 = mul i32 %alike25, %alike25
  %alike27 = mul i32 %alike26, %alike26
  %alike28 = mul i32 %alike27, %alike27
  %alike29 = mul i32 %alike28, %alike28
  %alike30 = mul i32 %alike29, %alike29
  store i32 %alike30, ptr %alike_at
  %alike_next = add i32 %alike_i, 1
  %alike_more = icmp slt i32 %alike_next, 40
  br i1 %alike_more, label %alike, label %chosen
chosen:
  %chosen_i = phi i32 [ 0, %alike ], [ %chosen_next, %chosen ]
  %chosen_at = getelementptr i32, ptr %out, i32 %chosen_i
  %chosen0 = load i32, ptr %chosen_at
  %chosen1 = mul i32 %chosen0, %chosen0
  %chosen2 = mul i32 %chosen1, %chosen1
  %chosen3 = mul i32 %chosen2, %chosen2
  %chosen4 = mul i32 %chosen3, %chosen3
  %chosen5 = mul i32 %chosen4, %chosen4
  %chosen6 = mul i32 %chosen5, %chosen5
  %chosen7 = mul i32 %chosen6, %chosen6
  %chosen8 = mul i32 %chosen7, %chosen7
  %chosen9 = mul i32 %chosen8, %chosen8
  %chosen10 = mul i32 %chosen9, %chosen9
  %chosen11 = mul i32 %chosen10, %chosen10
  %chosen12 = mul i32 %chosen11, %chosen11
  %chosen13 = mul i32 %chosen12, %chosen12
  %chosen14 = mul i32 %chosen13, %chosen13
  %chosen15 = mul i32 %chosen14, %chosen14
  %chosen16 = mul i32 %chosen15, %chosen15
  %chosen17 = mul i32 %chosen16, %chosen16
  %chosen18 = mul i32 %chosen17, %chosen17
  %chosen19 = mul i32 %chosen18, %chosen18
  %chosen20 = mul i32 %chosen19, %chosen19
  %chosen21 = mul i32 %chosen20, %chosen20
  %chosen22 = mul i32 %chosen21, %chosen21
  %chosen23 = mul i32 %chosen22, %chosen22
  %chosen24 = mul i32 %chosen23, %chosen23
  %chosen25 = mul i32 %chosen24, %chosen24
  %chosen26 = mul i32 %chosen25, %chosen25
  %chosen27 = mul i32 %chosen26, %chosen26
  %chosen28 = mul i32 %chosen27, %chosen27
  %chosen29 = mul i32 %chosen28, %chosen28
  %chosen30 = mul i32 %chosen29, %chosen29
  %early = icmp slt i32 %chosen_i, 20
  %either = select i1 %early, i32 %chosen30, i32 0
  store i32 %either, ptr %chosen_at
  %chosen_next = add i32 %chosen_i, 1
  %chosen_more = icmp slt i32 %chosen_next, 40
  br i1 %chosen_more, label %chosen, label %end
end:
  ret void
}
