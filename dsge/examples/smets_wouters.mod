// Smets and Wouters (2007): a medium-scale model of the United States, with seven shocks
//
// "Shocks and frictions in US business cycles: a Bayesian DSGE approach", American Economic Review 97, 586-606.
// Equations carry the paper's numbers. The suffix _f marks the economy with flexible prices and wages, whose output
// is the potential output of the policy rule. As in the paper's estimates, the shocks b, g, eps_i, eps_p and
// eps_w are scaled to enter their main equation with a unit coefficient. Equation (8) is the printed one; the
// authors' code leaves the factor 1 + discount out of its shock term, which changes the responses to e_i.

@#define economies = ["", "_f"]

@#for s in economies
var y@{s} $y@{s}$ c@{s} $c@{s}$ i@{s} $i@{s}$ q@{s} $q@{s}$ ks@{s} $k^s@{s}$
    k@{s} $k@{s}$ z@{s} $z@{s}$ rk@{s} $r^k@{s}$ w@{s} $w@{s}$ l@{s} $l@{s}$;
@#endfor
var pie $\pi$ r $r$ mc real_rate_f;
var a $\varepsilon^a$ b $\varepsilon^b$ g $\varepsilon^g$ eps_i $\varepsilon^i$ eps_r $\varepsilon^r$
    eps_p $\varepsilon^p$ eps_w $\varepsilon^w$ news_p news_w;
var
    dy   $\Delta y$ (long_name='Output growth')
    dc   $\Delta c$ (long_name='Consumption growth')
    dinv $\Delta i$ (long_name='Investment growth')
    dw   $\Delta w$ (long_name='Real wage growth')
    hours inflation rate;

varexo
    e_a $\eta^a$ (long_name='Productivity shock')
    e_b $\eta^b$ (long_name='Risk premium shock')
    e_g $\eta^g$ (long_name='Spending shock')
    e_i $\eta^i$ (long_name='Investment shock')
    e_r $\eta^r$ (long_name='Monetary policy shock')
    e_p $\eta^p$ (long_name='Price markup shock')
    e_w $\eta^w$ (long_name='Wage markup shock');

parameters
    varphi     $\varphi$      (long_name='Investment adjustment cost')
    sigma_c    $\sigma_c$     (long_name='Risk aversion')
    h          $h$            (long_name='Habit')
    xi_w       $\xi_w$        (long_name='Wage stickiness')
    sigma_l    $\sigma_l$     (long_name='Inverse Frisch elasticity')
    xi_p       $\xi_p$        (long_name='Price stickiness')
    iota_w     $\iota_w$      (long_name='Wage indexation')
    iota_p     $\iota_p$      (long_name='Price indexation')
    psi        $\psi$         (long_name='Cost of capital utilisation')
    Phi        $\Phi$         (long_name='One plus the share of fixed costs')
    r_pi       $r_\pi$        (long_name='Policy response to inflation')
    rho        $\rho$         (long_name='Interest rate smoothing')
    r_y        $r_y$          (long_name='Policy response to the output gap')
    r_dy       $r_{\Delta y}$ (long_name='Policy response to the change in the gap')
    pi_bar     $\bar{\pi}$    (long_name='Inflation, percent a quarter')
    impatience $\bar{\beta}$  (long_name='Rate of time preference, percent a quarter')
    l_bar      $\bar{l}$      (long_name='Mean of hours')
    gamma_bar  $\bar{\gamma}$ (long_name='Trend growth, percent a quarter')
    alpha      $\alpha$       (long_name='Capital share')
    rho_a      $\rho_a$       (long_name='Persistence of productivity')
    rho_b      $\rho_b$       (long_name='Persistence of the risk premium')
    rho_g      $\rho_g$       (long_name='Persistence of spending')
    rho_i      $\rho_i$       (long_name='Persistence of the investment shock')
    rho_r      $\rho_r$       (long_name='Persistence of the policy shock')
    rho_p      $\rho_p$       (long_name='Persistence of the price markup')
    rho_w      $\rho_w$       (long_name='Persistence of the wage markup')
    mu_p       $\mu_p$        (long_name='Moving average in the price markup')
    mu_w       $\mu_w$        (long_name='Moving average in the wage markup')
    rho_ga     $\rho_{ga}$    (long_name='Response of spending to productivity')
    delta      $\delta$       (long_name='Depreciation rate')
    g_y        $g_y$          (long_name='Share of spending in output')
    lambda_w   $\lambda_w$    (long_name='Gross wage markup')
    kimball_p  $\epsilon_p$   (long_name='Curvature of the goods aggregator')
    kimball_w  $\epsilon_w$   (long_name='Curvature of the labour aggregator');

// Fixed in estimation
delta = 0.025; g_y = 0.18; lambda_w = 1.5; kimball_p = 10; kimball_w = 10;

// The posterior mode, to two decimals
varphi = 5.48; sigma_c = 1.39; h = 0.71; xi_w = 0.73; sigma_l = 1.92; xi_p = 0.65;
iota_w = 0.59; iota_p = 0.22; psi = 0.54; Phi = 1.61; alpha = 0.19;
r_pi = 2.03; rho = 0.81; r_y = 0.08; r_dy = 0.22;
pi_bar = 0.81; impatience = 0.16; l_bar = -0.1; gamma_bar = 0.43;
rho_a = 0.95; rho_b = 0.18; rho_g = 0.97; rho_i = 0.71; rho_r = 0.12; rho_p = 0.90; rho_w = 0.97;
mu_p = 0.74; mu_w = 0.88; rho_ga = 0.52;

model(linear);
    // The balanced growth path
    # gam      = 1 + gamma_bar/100;
    # discount = gam^(1 - sigma_c)/(1 + impatience/100);
    # rk_bar   = gam/discount - 1 + delta;
    # w_bar    = (1 - alpha)*((alpha/rk_bar)^alpha/Phi)^(1/(1 - alpha));
    # k_y      = Phi*(alpha*w_bar/((1 - alpha)*rk_bar))^(1 - alpha);
    # i_y      = (gam - 1 + delta)*k_y;
    # c_y      = 1 - g_y - i_y;
    # wl_c     = (1 - alpha)*rk_bar*k_y/(alpha*lambda_w*c_y);

    // Coefficients
    # habit    = h/gam;
    # c_hours  = (sigma_c - 1)*wl_c/(sigma_c*(1 + habit));
    # c_rate   = (1 - habit)/(sigma_c*(1 + habit));
    # i_cost   = (1 + discount)*gam^2*varphi;
    # q_next   = (1 - delta)/(rk_bar + 1 - delta);
    # k_left   = (1 - delta)/gam;
    # p_slope  = (1 - discount*xi_p)*(1 - xi_p)/(xi_p*((Phi - 1)*kimball_p + 1));
    # w_slope  = (1 - discount*xi_w)*(1 - xi_w)/(xi_w*((lambda_w - 1)*kimball_w + 1));
    # real_rate = r - pie(+1);

@#for s in economies
    # mrs@{s} = sigma_l*l@{s} + (c@{s} - habit*c@{s}(-1))/(1 - habit);
    # cost@{s} = alpha*rk@{s} + (1 - alpha)*w@{s} - a;

    [name='(1) Resources@{s}']
    y@{s} = c_y*c@{s} + i_y*i@{s} + rk_bar*k_y*z@{s} + g;
    [name='(2) Consumption@{s}']
    c@{s} = (habit*c@{s}(-1) + c@{s}(+1))/(1 + habit) + c_hours*(l@{s} - l@{s}(+1)) - c_rate*real_rate@{s} + b;
    [name='(3) Investment@{s}']
    i@{s} = (i@{s}(-1) + discount*i@{s}(+1))/(1 + discount) + q@{s}/i_cost + eps_i;
    [name='(4) Value of capital@{s}']
    q@{s} = q_next*q@{s}(+1) + (1 - q_next)*rk@{s}(+1) - real_rate@{s} + b/c_rate;
    [name='(5) Production@{s}']
    y@{s} = Phi*(alpha*ks@{s} + (1 - alpha)*l@{s} + a);
    [name='(6) Capital services@{s}']
    ks@{s} = k@{s}(-1) + z@{s};
    [name='(7) Utilisation@{s}']
    z@{s} = rk@{s}*(1 - psi)/psi;
    [name='(8) Capital@{s}']
    k@{s} = k_left*k@{s}(-1) + (1 - k_left)*(i@{s} + i_cost*eps_i);
    [name='(11) Rental rate@{s}']
    rk@{s} = w@{s} + l@{s} - ks@{s};
@#endfor

    [name='Flexible prices']
    cost_f = 0;
    [name='Flexible wages']
    w_f = mrs_f;

    [name='(9) Marginal cost']
    mc = cost;
    [name='(10) Phillips curve']
    pie = (iota_p*pie(-1) + discount*pie(+1) + p_slope*mc)/(1 + discount*iota_p) + eps_p;
    [name='(13) Wages']
    w = (w(-1) + discount*(w(+1) + pie(+1)) - (1 + discount*iota_w)*pie + iota_w*pie(-1) + w_slope*(mrs - w))
        /(1 + discount) + eps_w;
    [name='(14) Policy rule']
    r = rho*r(-1) + (1 - rho)*(r_pi*pie + r_y*(y - y_f)) + r_dy*diff(y - y_f) + eps_r;

    // Exogenous processes; the markups are ARMA(1, 1)
    a     = rho_a*a(-1) + e_a;
    b     = rho_b*b(-1) + e_b;
    g     = rho_g*g(-1) + e_g + rho_ga*e_a;
    eps_i = rho_i*eps_i(-1) + e_i;
    eps_r = rho_r*eps_r(-1) + e_r;
@#for m in ["p", "w"]
    news_@{m} = e_@{m};
    eps_@{m}  = rho_@{m}*eps_@{m}(-1) + news_@{m} - mu_@{m}*news_@{m}(-1);
@#endfor

    // (15) What is observed
    dy        = gamma_bar + diff(y);
    dc        = gamma_bar + diff(c);
    dinv      = gamma_bar + diff(i);
    dw        = gamma_bar + diff(w);
    hours     = l_bar + l;
    inflation = pi_bar + pie;
    rate      = 100*((1 + pi_bar/100)*gam/discount - 1) + r;
end;

steady_state_model;
    dy = gamma_bar; dc = gamma_bar; dinv = gamma_bar; dw = gamma_bar;
    hours = l_bar;
    inflation = pi_bar;
    rate = 100*((1 + pi_bar/100)*(1 + impatience/100)*(1 + gamma_bar/100)^sigma_c - 1);
end;

shocks;
    var e_a; stderr 0.45;
    var e_b; stderr 0.24;
    var e_g; stderr 0.52;
    var e_i; stderr 0.45;
    var e_r; stderr 0.24;
    var e_p; stderr 0.14;
    var e_w; stderr 0.24;
end;

estimated_params;
    // name     start lower upper  shape       mean   sd
    varphi,     5.48, 2,    15,    normal_pdf, 4,     1.5;
    sigma_c,    1.39, 0.25, 3,     normal_pdf, 1.5,   0.375;
    h,          0.71, 0.01, 0.99,  beta_pdf,   0.7,   0.1;
    xi_w,       0.73, 0.3,  0.95,  beta_pdf,   0.5,   0.1;
    sigma_l,    1.92, 0.25, 10,    normal_pdf, 2,     0.75;
    xi_p,       0.65, 0.5,  0.95,  beta_pdf,   0.5,   0.1;
    iota_w,     0.59, 0.01, 0.99,  beta_pdf,   0.5,   0.15;
    iota_p,     0.22, 0.01, 0.99,  beta_pdf,   0.5,   0.15;
    psi,        0.54, 0.01, 0.99,  beta_pdf,   0.5,   0.15;
    Phi,        1.61, 1,    3,     normal_pdf, 1.25,  0.125;
    r_pi,       2.03, 1,    3,     normal_pdf, 1.5,   0.25;
    rho,        0.81, 0.5,  0.975, beta_pdf,   0.75,  0.1;
    r_y,        0.08, 0,    0.5,   normal_pdf, 0.125, 0.05;
    r_dy,       0.22, 0,    0.5,   normal_pdf, 0.125, 0.05;
    pi_bar,     0.81, 0.1,  2,     gamma_pdf,  0.625, 0.1;
    impatience, 0.16, 0.01, 2,     gamma_pdf,  0.25,  0.1;
    l_bar,      -0.1, -10,  10,    normal_pdf, 0,     2;
    gamma_bar,  0.43, 0.1,  0.8,   normal_pdf, 0.4,   0.1;
    alpha,      0.19, 0.01, 0.6,   normal_pdf, 0.3,   0.05;
    rho_ga,     0.52, 0.01, 2,     normal_pdf, 0.5,   0.25;
@#for (shock, start) in [("a", 0.95), ("b", 0.18), ("g", 0.97), ("i", 0.71), ("r", 0.12), ("p", 0.9), ("w", 0.97)]
    rho_@{shock}, @{start}, 0.01, 0.9999, beta_pdf, 0.5, 0.2;
@#endfor
    mu_p,       0.74, 0.01, 0.9999, beta_pdf,  0.5,   0.2;
    mu_w,       0.88, 0.01, 0.9999, beta_pdf,  0.5,   0.2;
@#for (shock, start) in [("a", 0.45), ("b", 0.24), ("g", 0.52), ("i", 0.45), ("r", 0.24), ("p", 0.14), ("w", 0.24)]
    stderr e_@{shock}, @{start}, 0.01, 3, inv_gamma_pdf, 0.1, 2;
@#endfor
end;

varobs dy dc dinv dw hours inflation rate;
